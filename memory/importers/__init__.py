"""Reading other programs' files as notes. Nothing here loads the database, so a child process can use it."""
