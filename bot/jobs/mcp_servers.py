"""Staying connected to the MCP servers."""

import asyncio

from tools.mcp_servers import connected

from ..parts import Parts
from .kit import job


@job("The MCP servers", everywhere=True)
async def stay_connected(parts: Parts) -> None:
    if parts.settings.mcp_config:
        async with connected(parts.settings, parts.toolbox):
            await asyncio.Event().wait()
