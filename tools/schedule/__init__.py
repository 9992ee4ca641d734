"""All that happens at a time: reminders, timers, tasks, and the kinds that other subjects register.

Another subject registers a `kinds.Kind`, and reaches its entries through `api`.
"""
