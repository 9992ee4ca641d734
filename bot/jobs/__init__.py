"""The app's own background work. A subject's is in its folder under tools/."""
