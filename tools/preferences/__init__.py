"""A user's time zone, home place and units."""
