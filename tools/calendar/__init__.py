"""The calendar: events, repeats, files, subscriptions and CalDAV."""
