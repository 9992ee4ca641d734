"""SHIM"""

from .servers import check_mcp

__all__ = ["check_mcp"]
