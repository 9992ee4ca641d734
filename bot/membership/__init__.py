"""Who is in which group: what is stored of that, and asking the channel."""
