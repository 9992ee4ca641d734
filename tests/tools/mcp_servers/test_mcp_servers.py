"""The tools of MCP servers."""

import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.gemini import KEY, call
from tests.support.outside import free_port
from tests.support.plugins import configure_mcp, left_out, serve_mcp_tool
from tests.support.server import Status
from tests.support.world import FRIEND, GROUP, until
from tools import ToolError
from tools.mcp_servers import servers
from tools.mcp_servers.checks import check_mcp

SERVER = str(Path(__file__).parents[2] / "support/mcp_server.py")
NOTES = {"command": sys.executable, "args": ["-P", SERVER], "env": {"COLOUR": "${SHADE}"}}
PAY = {"name": "pay", "inputSchema": {"type": "object"}}
# A server of the older protocol, written without the library, which would not let it list such schemas.
CARELESS = """
import json, sys
def taking(**properties): return {"type": "object", "properties": properties}
schemas = dict(good=taking(), root={"type": "string"}, type=taking(a={"type": "str"}), dash=taking(**{"a-b": {}}))
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "x", "version": "1"}},
    "tools/list": {"tools": [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]},
}
for request in map(json.loads, sys.stdin):
    result = results.get(request["method"])
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "No"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


@pytest.fixture(autouse=True)
def shade(monkeypatch):
    monkeypatch.setenv("SHADE", "azure")


async def test_a_stdio_server_serves_the_owner_in_private_and_writes_only_after_a_tap(world, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    configure_mcp(world, notes=NOTES, absent={"command": "./absent"}, empty={}, off={"disabled": True})
    await world.start()
    me = world.person()
    notes = world.folder / "notes.txt"
    reasons = await left_out(me)
    assert reasons.keys() == {"absent", "empty", "notes_climb"}
    assert "refers to itself" in reasons["notes_climb"]
    about = (await me.use(call("notes_about")))["output"]
    assert "azure" in about
    assert KEY not in about
    assert "No such note" in (await me.use(call("notes_missing")))["error"]
    await me.use(call("notes_missing"), call("remember", fact="I row"))
    assert "waits for your tap" in me.text
    assert "azure" not in world.gemini.asked[-1].text
    for other in (world.person(FRIEND), world.person(chat=GROUP)):
        assert "notes_" not in (await other.use(call("notes_about")))["error"].partition("Use one of")[2]
    assert "Bad arguments" in (await me.use(call("notes_write_note", text=1)))["error"]
    await me.use(call("notes_write_note", text="Milk"))
    await world.start()
    assert not notes.exists()
    assert not psutil.pid_exists(int(about.split()[0]))
    assert await me.tap("Confirm") == "✅ Written."
    assert notes.read_text() == "Milk"


async def test_a_bad_schema_costs_only_its_tool(world):
    configure_mcp(world, old={"command": sys.executable, "args": ["-c", CARELESS]})
    await world.start()
    me = world.person()
    assert (await left_out(me)).keys() == {"old_root", "old_type", "old_dash"}
    assert "🔌 old\nold_good" in me.text


async def test_a_shared_server_that_dies_is_started_again_and_nothing_is_repeated(world):
    configure_mcp(world, notes=NOTES)
    await world.start(SHARED_TOOLS="notes")
    friend = world.person(FRIEND)
    about = (await friend.use(call("notes_about")))["output"]
    psutil.Process(int(about.split()[0])).kill()
    assert "notes_about" in world.gemini.asked[0].tools
    await friend.use(call("notes_write_note", text="Eggs", crash=True))
    assert "cannot tell whether" in await friend.tap("Confirm")
    assert "output" in await friend.use(call("notes_about"))
    assert (world.folder / "notes.txt").read_text() == "Eggs"


@pytest.mark.parametrize(("kind", "path"), [("streamable-http", "mcp"), ("sse", "sse")])
async def test_an_http_server_may_come_late_and_go_away(world, kind, path):
    port = free_port()
    configure_mcp(
        world, web={"type": kind, "url": f"http://127.0.0.1:{port}/{path}", "headers": {"Authorization": "Bearer key"}}
    )
    await world.start()
    me = world.person()
    assert "web is left out" in await me.say("/tools")
    server = subprocess.Popen([sys.executable, "-P", SERVER, kind, str(port)])
    world.processes.append(server)

    async def offered():
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port)) and "web_caller" in await me.say("/tools")

    await until(offered, 40)
    assert "web is left out" not in me.text
    assert await me.use(call("web_caller")) == {"quoted_from": "web_caller", "output": "Bearer key"}
    server.kill()
    server.wait()
    assert "not answering" in (await me.use(call("web_caller")))["error"]
    assert "web is left out" in await me.say("/tools")
    assert "web_caller" not in me.text


async def test_a_server_that_is_busy_with_a_write_is_left_to_finish(world, monkeypatch):
    monkeypatch.setattr(servers, "PROBE_SECONDS", 0.3)
    configure_mcp(world, notes=NOTES)
    await world.start()
    me = world.person()
    notes = world.folder / "notes.txt"
    await me.use(call("notes_write_slowly", folder=None))
    me.press(*me.button("Confirm"))
    await until(notes.exists)
    assert "output" in await me.use(call("notes_about"))
    assert notes.read_text() == "Written in None."


async def test_a_write_whose_proxy_gave_up_is_not_called_a_failure(world):
    def give_up(arguments):
        raise Status(504)

    bank = {"url": serve_mcp_tool(world, PAY, give_up)}
    lost = {"url": f"{world.server.url}/elsewhere"}
    keyless = bank | {"env": None, "headers": {"Key": "${JAY_UNSET}"}}
    configure_mcp(world, bank=bank, lost=lost, keyless=keyless)
    await world.start()
    me = world.person()
    assert "HTTP 404" in await me.say("/tools")
    assert "needs JAY_UNSET" in me.text
    await me.use(call("bank_pay"))
    assert "cannot tell whether" in await me.tap("Confirm")


async def test_a_write_that_the_server_itself_refuses_is_called_a_failure(world):
    def refuse(arguments):
        raise Status(500, {"jsonrpc": "2.0", "id": None, "error": {"code": -32603, "message": "No funds."}})

    configure_mcp(world, bank={"url": serve_mcp_tool(world, PAY, refuse)})
    await world.start()
    me = world.person()
    await me.use(call("bank_pay"))
    assert "did not work: No funds." in await me.tap("Confirm")


async def test_the_mcp_check_says_what_to_fix(world, monkeypatch):
    configure_mcp(world)
    assert await check_mcp(world.settings) == "no tools"
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(ToolError, match=r"pip install '\.\[mcp\]'"):
        await check_mcp(world.settings)
    (world.folder / "mcp.json").write_text("{")
    with pytest.raises(ToolError, match="mcpServers object"):
        await check_mcp(world.settings)
