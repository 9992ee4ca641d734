"""Giving the bot plugins and MCP servers."""

import json
import re

from .server import Status

MCP_GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "x", "version": "1"}}


def install_plugins(world, **sources):
    folder = world.folder / "plugins"
    folder.mkdir()
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source, "utf-8")
    world.env["PLUGINS_DIR"] = str(folder)


def configure_mcp(world, **entries):
    path = world.folder / "mcp.json"
    path.write_text(json.dumps({"mcpServers": entries}))
    world.env["MCP_CONFIG"] = str(path)


def serve_mcp_tool(world, declaration, on_call):
    """Serve one MCP tool on the test's own server, and return its address. `on_call` gets a call's arguments."""

    def answer(request):
        message = request.json
        match message["method"]:
            case "initialize":
                result = MCP_GREETING
            case "tools/list":
                result = {"tools": [declaration]}
            case "tools/call":
                result = on_call(message["params"].get("arguments"))
            case _:
                raise Status(404 if "id" in message else 202)
        return {"jsonrpc": "2.0", "id": message["id"], "result": result}

    world.server.routes["/mcp"] = answer
    return f"{world.server.url}/mcp"


async def left_out(person):
    """What /tools says is left out, and why."""
    listing = await person.say("/tools")
    return dict(re.findall(r"⚠️ (\S+) is left out\. (.*)", listing))
