"""The inbox, the dispatcher and the outbox, which carry every message through kills and outages."""
