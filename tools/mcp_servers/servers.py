"""Keeping a connection to each server, and its tools in the toolbox."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from tenacity import retry, wait_exponential

from memory.json_types import JsonObject
from tools.kit.approvals import Unconfirmed
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.toolbox import Toolbox
from tools.kit.waiting import raise_if_cancelled

from .config import ServerEntry, load_entries
from .conversion import is_read_only, local_name, local_tool, result_text
from .settings import McpSettings
from .transport import HttpFailures, make_transport

if TYPE_CHECKING:
    from mcp import Client, types
    from mcp.client import ClientSession, MCPMessage, SendNext

CONNECT_SECONDS = 60  # npx and uvx may first have to install the server.
PROBE_SECONDS = 10
RECONNECT_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 300


class Server:
    """One entry of MCP_CONFIG, and the connection to it."""

    def __init__(self, name: str, entry: ServerEntry, toolbox: Toolbox) -> None:
        self.name = name
        self.tried = asyncio.Event()  # The latest attempt to connect is over, whichever way it went.
        self._entry = entry
        self._toolbox = toolbox
        self._client: Client | None = None
        self._lost = asyncio.Event()
        self._running_calls = 0
        self._http_failures = HttpFailures()

    async def keep_connected(self) -> None:
        while True:
            await self._connect_until_lost()
            self.tried.clear()
            await asyncio.sleep(RECONNECT_SECONDS)

    @retry(wait=wait_exponential(max=LONGEST_PAUSE_SECONDS))
    async def _connect_until_lost(self) -> None:
        """Connect, offer the tools, and return when the connection is lost. A failure to connect is retried."""
        was_connected = False
        try:
            async with self._connection() as (client, listed):
                self._client = client
                self._offer(listed)
                self._toolbox.problems.pop(self.name, None)
                self._lost.clear()
                self.tried.set()
                was_connected = True
                await self._lost.wait()
        except Exception as error:
            raise_if_cancelled()
            if not was_connected:  # Losing a connection is not yet a failure to connect.
                self._offer([])
                self._toolbox.leave_out(self.name, _explain(error, self._http_failures.latest_status))
                self.tried.set()
                raise
        finally:
            self._client = None

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[tuple["Client", list["types.Tool"]]]:
        from mcp import Client

        self._http_failures.latest_status = 0
        async with asyncio.timeout(CONNECT_SECONDS) as limit, AsyncExitStack() as stack:
            transport = await make_transport(self._entry, self._http_failures, stack)
            client = Client(transport, cache=None, middleware=[self._drop_invalid_tools])
            await stack.enter_async_context(client)
            listed = await _list_all_tools(client)
            limit.reschedule(None)
            yield client, listed

    async def _drop_invalid_tools(self, message: "MCPMessage[ClientSession]", call_next: "SendNext") -> JsonObject:
        """Drop the tools over which the library would refuse the whole list."""
        reply = await call_next(message)
        if message.method != "tools/list":
            return reply
        for remote in list(reply["tools"]):
            schema = remote.get("inputSchema") or {}
            if schema.get("type") != "object":
                reply["tools"].remove(remote)
                reason = ValueError("its schema is not that of an object")
                self._toolbox.leave_out(local_name(self.name, remote["name"]), reason)
        return reply

    def _offer(self, listed: Iterable["types.Tool"]) -> None:
        """Replace this server's tools in the toolbox."""
        toolbox = self._toolbox
        toolbox.tools = {name: tool for name, tool in toolbox.tools.items() if tool.server != self.name}
        for remote in listed:
            try:
                toolbox.add(local_tool(self.name, remote, self._call))
            except Exception as error:
                toolbox.leave_out(local_name(self.name, remote.name), error)

    async def _call(self, remote: "types.Tool", arguments: JsonObject) -> str:
        """Call a tool. Raises Unconfirmed if it writes, and the call may have got through without an answer."""
        from mcp.shared.exceptions import ConnectionClosedError, MCPError
        from mcp.types import INTERNAL_ERROR

        writes = not is_read_only(remote)
        client = await self._live_client()
        unexplained_before = self._http_failures.unexplained
        self._running_calls += 1
        try:
            result = await client.call_tool(remote.name, arguments)
        except ConnectionClosedError:
            self._drop(client)
            if writes:
                raise Unconfirmed from None
            raise self._not_answering() from None
        except MCPError as error:
            # The library gives a bare HTTP error this code, but a server may use it for an answer of its own too.
            got_no_answer = error.code == INTERNAL_ERROR and self._http_failures.unexplained > unexplained_before
            if writes and got_no_answer:
                raise Unconfirmed from None
            raise ToolError(error.message, outside=True) from None
        finally:
            self._running_calls -= 1
        return result_text(remote, result)

    async def _live_client(self) -> "Client":
        """Return a client that answers. A server that died while idle is started again before it is given a call."""
        client = self._client
        if client:
            # One that is at work may be unable to answer, and must not be stopped for it.
            if self._running_calls or await _answers(client):
                return client
            self._drop(client)
        await self.tried.wait()
        if not self._client:
            raise self._not_answering()
        return self._client

    def _drop(self, client: "Client") -> None:
        """Give up a connection, unless it has been replaced already."""
        if self._client is client:
            self._client = None
            self.tried.clear()
            self._lost.set()

    def _not_answering(self) -> ToolError:
        return ToolError(N_("The MCP server {name} is not answering."), outside=True, name=self.name)


@asynccontextmanager
async def connected(settings: McpSettings, toolbox: Toolbox) -> AsyncIterator[None]:
    """Keep the servers' tools in the toolbox. It is entered when each server has been tried once."""
    assert settings.mcp_config
    toolbox.complete.clear()
    try:
        entries = await asyncio.to_thread(load_entries, settings.mcp_config)
    except ToolError as error:
        toolbox.leave_out("MCP_CONFIG", error)
        entries = {}
    servers = [Server(name, entry, toolbox) for name, entry in entries.items()]
    tasks = [asyncio.create_task(server.keep_connected()) for server in servers]
    try:
        for server in servers:
            await server.tried.wait()
        toolbox.complete.set()
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _list_all_tools(client: "Client") -> list["types.Tool"]:
    page = await client.list_tools()
    listed = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        listed += page.tools
    return listed


async def _answers(client: "Client") -> bool:
    try:
        async with asyncio.timeout(PROBE_SECONDS):
            await client.list_tools()
    except Exception:
        return False
    return True


def _explain(error: BaseException, status: int) -> ToolError:
    """Say why connecting failed, without the error's own words, which may hold a key from the address or headers."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ToolError):
        return error
    cause = f"HTTP {status}" if status else type(error).__name__
    return ToolError(N_("It could not be started or reached ({error}). Check its entry in MCP_CONFIG."), error=cause)
