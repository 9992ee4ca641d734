"""Answering questions about the app from its manual."""
