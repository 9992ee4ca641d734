"""What Scrubjay keeps: each person's memory, and the database under everything."""
