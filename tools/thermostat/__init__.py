"""A thermostat, through Home Assistant."""
