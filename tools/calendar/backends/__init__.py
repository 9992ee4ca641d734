"""The servers that keep a calendar, each behind the protocol in protocol.py."""
