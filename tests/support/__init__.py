"""Strict loopback stand-ins for the outside services, and a bot pointed at them."""
