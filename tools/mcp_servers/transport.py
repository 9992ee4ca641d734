"""The way to a server: a child process, or HTTP."""

import asyncio
import subprocess
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, TextIO, cast

from pydantic import ValidationError

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .config import ServerEntry, expand_variables

if TYPE_CHECKING:
    from httpx2 import Response
    from mcp.client import Transport


@dataclass
class HttpFailures:
    """The failed requests to a streamable HTTP server. The library's errors do not carry their status."""

    latest_status: int = 0
    unexplained: int = 0  # How many had a 5xx status and no error of the protocol, as when a proxy gives up waiting.

    async def note(self, response: "Response") -> None:
        if not response.is_error or response.request.method != "POST":
            return
        self.latest_status = response.status_code
        if response.is_server_error and not await _holds_protocol_error(response):
            self.unexplained += 1


async def make_transport(entry: ServerEntry, failures: HttpFailures, stack: AsyncExitStack) -> "Transport":
    """Make the transport that an entry describes. Its HTTP client is closed with the `stack`."""
    import httpx2
    from mcp import StdioServerParameters, stdio_client
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    env = expand_variables(entry.get("env"))
    headers = expand_variables(entry.get("headers"))
    if "command" in entry:
        # Of our environment the library passes on only PATH, HOME and the like. The server's log could quote a user.
        command = StdioServerParameters.model_validate({**entry, "env": env})
        return stdio_client(command, errlog=cast(TextIO, subprocess.DEVNULL))
    if "url" not in entry:
        raise ToolError(N_("Its entry needs a command or a url."))
    if entry.get("type") == "sse":
        return sse_client(entry["url"], headers)
    http = await asyncio.to_thread(httpx2.AsyncClient, headers=headers, timeout=httpx2.Timeout(10, read=300))
    http.event_hooks["response"].append(failures.note)
    await stack.enter_async_context(http)
    return streamable_http_client(entry["url"], http_client=http)


async def _holds_protocol_error(response: "Response") -> bool:
    from mcp.types import JSONRPCError

    if not response.headers.get("content-type", "").lower().startswith("application/json"):
        return False
    try:
        JSONRPCError.model_validate_json(await response.aread())
    except ValidationError:
        return False
    return True
