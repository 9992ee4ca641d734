"""SHIM"""

from .news import get_news
from .pages import read_page
from .search import check_searxng, check_wikipedia, web_search

__all__ = ["check_searxng", "check_wikipedia", "get_news", "read_page", "web_search"]
