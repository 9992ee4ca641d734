"""The calendar: events, repeats, files, subscriptions, and calendars at Google or on a CalDAV server."""
