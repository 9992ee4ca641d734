"""Logs: expenses, weight, or anything else that is noted down a row at a time."""
