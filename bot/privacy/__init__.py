"""Forget, Erase and export, over the tables of every subject."""
