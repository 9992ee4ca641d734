"""The queues and clocks that see every message and promise through."""
