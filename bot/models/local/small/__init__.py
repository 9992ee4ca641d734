"""Leading a small model through a job one easy question at a time, with code doing all that code can."""
