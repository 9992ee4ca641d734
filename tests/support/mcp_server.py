"""A real MCP server: on stdio, or on the transport and port that it is given."""

import os
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("notes", log_level="CRITICAL")
reads = server.tool(annotations=ToolAnnotations(read_only_hint=True))


class Tree(BaseModel):
    branches: list["Tree"]


@reads
def about() -> str:
    """The server's process id and environment."""
    return f"{os.getpid()} {dict(os.environ)}"


@reads
def caller(ctx: Context) -> str:
    return ctx.request_context.request.headers["authorization"]


@reads
def missing() -> str:
    raise ToolError("No such note.")


@reads
def climb(tree: Tree) -> str:
    return "Climbed."


@reads
def search(words: str) -> str:
    return f"Searched the world for {words}."


@server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
def look_up(words: str) -> str:
    return f"Searched the notes for {words}."


@server.tool(name="write-note")
def write_note(text: str, crash: bool = False) -> str:
    with Path("notes.txt").open("a") as notes:
        notes.write(text)
    if crash:
        os._exit(1)
    return "Written."


@server.tool()
async def write_slowly(folder: str | None) -> None:
    Path("notes.txt").touch()
    time.sleep(1.5)  # It blocks the whole server, as many do.
    Path("notes.txt").write_text(f"Written in {folder}.")


if sys.argv[1:]:
    server.run(sys.argv[1], host="127.0.0.1", port=int(sys.argv[2]))
else:
    server.run()
