"""What a user asks to have remembered, recalled or forgotten."""
