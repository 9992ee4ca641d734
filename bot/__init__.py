"""How Scrubjay talks: channels, queues, commands and the agent."""
