"""Reading and writing iCalendar.

Every module here but ics.py loads icalendar, which is slow, so import them only in a child process or a thread.
"""
