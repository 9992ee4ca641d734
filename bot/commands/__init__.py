"""The commands and buttons of the app itself. A subject's are in its folder under tools/."""
