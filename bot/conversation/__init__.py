"""An agent turn from end to end: what goes into its prompt, and what comes of it."""
