"""Search, news and pages."""
