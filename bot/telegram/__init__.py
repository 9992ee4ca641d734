"""Telegram: the only part that imports python-telegram-bot."""
