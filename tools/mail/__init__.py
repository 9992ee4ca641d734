"""Email: sending the owner's, and reading each user's own mailboxes."""
