"""Code that runs in a child process, through `tools.kit.child`. Each function imports its own heavy libraries."""
