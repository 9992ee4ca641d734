"""Reading documents and tables, in a child process. Each function imports its own heavy libraries."""
