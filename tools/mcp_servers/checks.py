"""Whether the MCP servers can be reached, and which tools they offer."""

from tools.kit.checks import check
from tools.kit.toolbox import Toolbox

from .servers import connected
from .settings import McpSettings


@check("MCP", needs=("MCP_CONFIG",))
async def check_mcp(settings: McpSettings) -> str:
    toolbox = Toolbox(settings, [])
    async with connected(settings, toolbox):
        names = ", ".join(toolbox.tools)
    toolbox.raise_problems()
    return names or "no tools"
