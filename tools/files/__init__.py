"""A chat's files, and the tables in them."""
