"""Reading and writing iCalendar. This loads icalendar, so use it in a child process or a thread."""
