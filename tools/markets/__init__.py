"""Prices, their history, price watches and exchange rates."""
