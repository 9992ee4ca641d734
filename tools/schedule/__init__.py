"""All that happens at a time: reminders, timers, tasks, and the kinds that other subjects register."""
