"""The tools of MCP servers. The `mcp` library is loaded only when MCP_CONFIG is set."""

import asyncio
import json
import os
import re
import subprocess
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any, TextIO, cast

from tools.kit.approvals import Unconfirmed
from tools.kit.checks import check
from tools.kit.context import Context, Settings
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.schema import plain_schema, takes_null
from tools.kit.tool import Tool
from tools.kit.toolbox import Toolbox
from tools.kit.waiting import raise_if_cancelled

if TYPE_CHECKING:
    from mcp import Client, types

CONNECT_SECONDS = 60  # npx and uvx may first have to install the server.
PROBE_SECONDS = 10
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 300
LONGEST_DESCRIPTION = 1000
NO_REPLY = "Server returned an error response"  # The library's words for an HTTP error with no message of the protocol.


class Server:
    def __init__(self, name: str, entry: dict[str, Any], toolbox: Toolbox) -> None:
        self.name, self._entry, self._toolbox = name, entry, toolbox
        self._client: Client | None = None
        self._lost = asyncio.Event()
        self._calls = 0  # under way
        self._status = 0  # of the latest HTTP request that failed
        self.tried = asyncio.Event()  # The latest attempt to connect is over, whichever way it went.

    async def keep_connected(self) -> None:
        failures = 0
        while True:
            try:
                async with self._connection() as (self._client, listed):
                    self._offer(listed)
                    self._toolbox.problems.pop(self.name, None)
                    self._lost.clear()
                    self.tried.set()
                    failures = -1  # Losing this connection is not yet a failure to connect.
                    await self._lost.wait()
            except Exception as error:
                raise_if_cancelled()
                reason = _explained(error, self._status)
            self._client = None
            if failures := failures + 1:
                self._offer([])
                self._toolbox.leave_out(self.name, reason)
                self.tried.set()
            else:
                self.tried.clear()
            await asyncio.sleep(min(FIRST_PAUSE * 2 ** min(failures, 10), LONGEST_PAUSE))

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[tuple["Client", list["types.Tool"]]]:
        from mcp import Client

        async with asyncio.timeout(CONNECT_SECONDS) as limit, AsyncExitStack() as stack:
            client = Client(await self._transport(stack), cache=None, middleware=[self._sift])
            await stack.enter_async_context(client)
            listed = list((page := await client.list_tools()).tools)
            while page.next_cursor:
                listed += (page := await client.list_tools(cursor=page.next_cursor)).tools
            limit.reschedule(None)
            yield client, listed

    async def _transport(self, stack: AsyncExitStack) -> Any:
        import httpx2
        from mcp import StdioServerParameters, stdio_client
        from mcp.client.sse import sse_client
        from mcp.client.streamable_http import streamable_http_client

        entry = self._entry
        env, headers = ({k: _expanded(v) for k, v in (entry.get(key) or {}).items()} for key in ("env", "headers"))
        self._status = 0
        if "command" in entry:
            # Of our environment the library passes on only PATH, HOME and the like. Its log could quote a user.
            command = StdioServerParameters.model_validate(entry | {"env": env})
            return stdio_client(command, errlog=cast(TextIO, subprocess.DEVNULL))
        if "url" not in entry:
            raise ToolError(N_("Its entry needs a command or a url."))
        if entry.get("type") == "sse":
            return sse_client(entry["url"], headers)
        http = await asyncio.to_thread(httpx2.AsyncClient, headers=headers, timeout=httpx2.Timeout(10, read=300))
        http.event_hooks["response"].append(self._note_status)
        return streamable_http_client(entry["url"], http_client=await stack.enter_async_context(http))

    async def _note_status(self, response: Any) -> None:
        if response.is_error and response.request.method == "POST":
            self._status = response.status_code

    async def _sift(self, message: Any, call_next: Any) -> Any:
        """Drop the tools over which the library would refuse the whole list."""
        reply = await call_next(message)
        for remote in list(reply["tools"]) if message.method == "tools/list" else []:
            if (remote.get("inputSchema") or {}).get("type") != "object":
                reply["tools"].remove(remote)
                self._toolbox.leave_out(
                    self._name_of(remote["name"]), ValueError("its schema is not that of an object")
                )
        return reply

    def _name_of(self, tool: str) -> str:
        return re.sub(r"\W|^(?=\d)", "_", f"{self.name}_{tool}", flags=re.ASCII)

    def _offer(self, listed: Iterable["types.Tool"]) -> None:
        toolbox = self._toolbox
        toolbox.tools = {name: tool for name, tool in toolbox.tools.items() if tool.server != self.name}
        for remote in listed:
            name = self._name_of(remote.name)
            try:
                toolbox.add(self._tool(name, remote))
            except Exception as error:
                toolbox.leave_out(name, error)

    def _tool(self, name: str, remote: "types.Tool") -> Tool:
        from jsonschema import Draft202012Validator  # type: ignore[import-untyped]

        Draft202012Validator.check_schema(parameters := plain_schema(remote.input_schema))
        reads = bool(remote.annotations and remote.annotations.read_only_hint)
        schemas = remote.input_schema.get("properties", {})
        nullable = [name for name in remote.input_schema.get("required", []) if takes_null(schemas.get(name))]

        def check(arguments: dict[str, Any]) -> dict[str, Any]:
            given = {name: value for name, value in arguments.items() if value is not None}
            errors = Draft202012Validator(parameters).iter_errors(given)
            if problems := [f"{e.json_path}: {e.message}" for e in errors if e.instance is not None]:
                raise ToolError(f"Bad arguments. {'; '.join(problems)}")
            return given | {name: None for name in nullable if name not in given}

        async def run(ctx: Context, /, **arguments: Any) -> str:
            try:
                return await self._call(remote.name, arguments, reads)
            except ToolError as error:
                error.outside = True
                raise

        description = " ".join((remote.description or remote.name).split())[:LONGEST_DESCRIPTION]
        tool = Tool(name, description, parameters, run, check, server=self.name, timeout=120)
        tool.owner_only, tool.outside, tool.approval = True, True, not reads
        return tool

    async def _call(self, name: str, arguments: dict[str, Any], reads: bool) -> str:
        from mcp.shared.exceptions import ConnectionClosedError, MCPError

        client = await self._live_client()
        self._calls += 1
        try:
            result = await client.call_tool(name, arguments)
        except ConnectionClosedError:
            self._drop(client)
            raise (self._down() if reads else Unconfirmed()) from None
        except MCPError as error:
            if not reads and error.message == NO_REPLY and self._status >= 500:  # A proxy may have given up waiting.
                raise Unconfirmed from None
            raise ToolError(error.message) from None
        finally:
            self._calls -= 1
        blocks = (getattr(block, "resource", block) for block in result.content)
        text = "\n".join(str(getattr(b, "text", getattr(b, "uri", "(A file, which cannot be shown.)"))) for b in blocks)
        if result.is_error:
            raise ToolError(text or name)
        return text or (json.dumps(result.structured_content, ensure_ascii=False) if result.structured_content else "")

    async def _live_client(self) -> "Client":
        """A server that died while idle is found out here and started again, before the call is entrusted to it."""
        if client := self._client:
            try:
                if not self._calls:  # One that is at work may be unable to answer, and must not be stopped for it.
                    await asyncio.wait_for(client.list_tools(), PROBE_SECONDS)
                return client
            except Exception:
                self._drop(client)
        await self.tried.wait()
        if not self._client:
            raise self._down()
        return self._client

    def _drop(self, client: "Client") -> None:
        if self._client is client:
            self._client = None
            self.tried.clear()
            self._lost.set()

    def _down(self) -> ToolError:
        return ToolError(N_("The MCP server {name} is not answering."), name=self.name)


@asynccontextmanager
async def connected(settings: Settings, toolbox: Toolbox) -> AsyncIterator[None]:
    """Keep the servers' tools in the toolbox. It is entered when each server has been tried once."""
    toolbox.complete.clear()
    try:
        entries = await asyncio.to_thread(_load, settings)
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


@check("MCP", needs=("MCP_CONFIG",))
async def check_mcp(settings: Settings) -> str:
    async with connected(settings, toolbox := Toolbox(settings, [])):
        names = ", ".join(toolbox.tools)
    toolbox.raise_problems()
    return names or "no tools"


def _load(settings: Settings) -> dict[str, Any]:
    assert settings.mcp_config
    try:
        entries = json.loads(settings.mcp_config.expanduser().read_bytes())["mcpServers"].items()
        for library in ("mcp", "mcp.client.sse", "jsonschema"):
            import_module(library)
    except ImportError:
        raise ToolError(N_("It needs the mcp extra. In the project's folder: pip install '.[mcp]'")) from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise ToolError(N_("It should name a JSON file that holds an mcpServers object.")) from None
    return {name: entry for name, entry in entries if not (isinstance(entry, dict) and entry.get("disabled"))}


def _expanded(value: object) -> str:
    if unset := [name for name in re.findall(r"\$\{(\w+)\}", str(value)) if name not in os.environ]:
        raise ToolError(
            N_("It needs {name} in the bot's environment. The .env file does not supply it."), name=unset[0]
        )
    return os.path.expandvars(str(value))


def _explained(error: BaseException, status: int) -> ToolError:
    """Without the error's own words, which may hold a key from the server's address or headers."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    reason = N_("It could not be started or reached ({error}). Check its entry in MCP_CONFIG.")
    cause = f"HTTP {status}" if status else type(error).__name__
    return error if isinstance(error, ToolError) else ToolError(reason, error=cause)
