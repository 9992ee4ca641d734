"""Staying connected to the MCP servers."""

import asyncio

from tools.kit.jobs import Runtime, job

from .servers import connected
from .settings import McpSettings


@job("The MCP servers", everywhere=True)
async def stay_connected(runtime: Runtime) -> None:
    settings = runtime.services.settings.section(McpSettings)
    if settings.mcp_config:
        async with connected(settings, runtime.toolbox):
            await asyncio.Event().wait()
