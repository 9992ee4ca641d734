"""Tools from a folder, from packages and from MCP servers."""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from bot.features import all_features
from tests.support.gemini import KEY, call
from tests.support.outside import free_port
from tests.support.server import Status
from tests.support.world import FRIEND, GROUP, until
from tools import ToolError
from tools.discovery import describe_plugins
from tools.kit.schema import plain_schema
from tools.mcp_servers import servers as mcp_servers
from tools.mcp_servers.servers import check_mcp

GUIDE = Path(__file__).parents[3] / "docs/writing-a-tool.md"
SERVER = str(Path(__file__).parents[2] / "support/mcp_server.py")
NOTES = {"command": sys.executable, "args": ["-P", SERVER], "env": {"COLOUR": "${SHADE}"}}
MIXED = """
import socket, sys
from tools import tool
from tools.weather.tools import get_weather

@tool
def plug(into: socket.socket): ...
@tool
def spread(*things): ...
@tool
def größe(): ...
@tool
def remember(fact): ...
@tool(needs=("SPADE_KEY",))
def dig(): ...
@tool
def leave(): sys.exit()
@tool
def ramble(): return "word " * 9000
@tool(approval=True, owner_only=True)
def unlock(door: str): return {"open": door}
"""

ORDINARY = """
import asyncio, functools
from pydantic import Field
from _jay_helper import TWO
from tools import tool

def logged(function): return functools.wraps(function)(lambda **arguments: function(**arguments))

@tool(example="Try {this}", needs=None)
@logged
async def wrapped(parent: str | None, count: int = Field(3, description="Times")): return parent, count
@tool
@functools.cache
def cached(): return f"{TWO}\\ud800"
@tool(needs="SPADE_KEY")
def careless(): ...
@tool
async def gives_up(): raise asyncio.CancelledError
@tool(approval=True)
def long(): return "word " * 1000
"""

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
    reply = {"result": r} if (r := results.get(request["method"])) else {"error": {"code": -32601, "message": "No"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


@pytest.fixture(autouse=True)
def shade(monkeypatch):
    monkeypatch.setenv("SHADE", "azure")


def plugins(world, **files):
    (folder := world.folder / "plugins").mkdir()
    for name, source in files.items():
        (folder / f"{name}.py").write_text(source, "utf-8")
    world.env["PLUGINS_DIR"] = str(folder)


def servers(world, **entries):
    (path := world.folder / "mcp.json").write_text(json.dumps({"mcpServers": entries}))
    world.env["MCP_CONFIG"] = str(path)


async def test_the_guides_example_works(world):
    plugins(world, paint=re.search(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.S)[1])
    await world.start()
    friend = world.person(FRIEND)
    assert await friend.use(call("paint_needed", area=30)) == {"output": "Friend needs 6 litres."}
    assert await friend.use(call("paint_needed", area=0)) == {"error": "The area must be above zero."}
    assert "paint_needed: How much paint" in await friend.say("/tools")


async def test_a_package_offers_a_module_or_a_function(world, monkeypatch):
    for name in ("whole", "single"):
        (world.folder / f"jay_{name}.py").write_text(f"from tools import tool\n@tool\ndef {name}(): ...\n")
    (about := world.folder / "jay-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: jay\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[scrubjay.tools]\na = jay_whole\nb = jay_single:single\n")
    monkeypatch.syspath_prepend(world.folder)
    assert describe_plugins(world.settings, all_features(world.settings)) == "single, whole"
    world.env["PLUGINS_DIR"] = "nowhere"
    with pytest.raises(ToolError, match="no such folder"):
        describe_plugins(world.settings, all_features(world.settings))


async def test_what_is_broken_costs_only_itself(world):
    plugins(
        world, mixed=MIXED, typo="def (", quits="raise SystemExit", email="import no_such_library", bare="", _aid="1/0"
    )
    await world.start()
    me = world.person()
    left_out = dict(re.findall(r"⚠️ (\S+) is left out\. (.*)", await me.say("/tools")))
    assert left_out.keys() == {"plug", "spread", "größe", "remember", "typo.py", "quits.py", "email.py", "bare.py"}
    assert "no_such_library" in left_out["email.py"]
    assert "set SPADE_KEY" in me.text
    assert "left out" not in await world.person(FRIEND).say("/tools")
    assert "SystemExit" in (await me.use(call("leave")))["error"]
    assert "get the rest" in (await me.use(call("ramble")))["note"]
    await me.use(call("unlock", door="shed\nalso: safe"))
    assert me.messages[0].text == '🔧 unlock\ndoor: "shed\\nalso: safe"'
    assert '"open": "shed' in await me.tap("Confirm")


async def test_a_plugin_can_be_ordinary_python(world):
    plugins(world, ordinary=ORDINARY, _jay_helper="TWO = 2")
    await world.start()
    me = world.person()
    assert dict(re.findall(r"⚠️ (\S+) is left out\. \w+: (\w+)", await me.say("/tools"))) == {"careless": "needs"}
    assert "Try {this}" in me.text
    assert await me.use(call("wrapped", parent=None)) == {"output": [None, 3]}
    assert "Times" in world.gemini.asked[-1].text
    assert await me.use(call("cached")) == {"output": "2?"}
    assert "CancelledError" in (await me.use(call("gives_up")))["error"]
    await me.use(call("long"))
    await me.tap("Confirm")
    assert [sent["document"] for sent in world.telegram.called("sendDocument")] == [b"word " * 1000]


def test_schemas_of_other_makers_are_made_plain():
    properties = {"a": {"type": ["string", "null"], "format": "uri"}, "b": {"$ref": "#/properties/a"}, "c": True}
    properties["d"] = {"allOf": [{"$ref": "#/definitions/d"}], "description": "D"}
    schema = {"properties": properties, "required": ["a", "d", "z"], "definitions": {"d": {"const": 1}}}
    plain = {"a": {"type": "string"}, "b": {"type": "string"}, "c": {}, "d": {"enum": [1], "description": "D"}}
    assert plain_schema(schema) == {"properties": plain, "required": ["d"]}
    with pytest.raises(ValueError, match="does not hold"):
        plain_schema({"properties": {"a": {"$ref": "other.json"}}})


async def test_a_stdio_server_serves_the_owner_in_private_and_writes_only_after_a_tap(world, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    servers(world, notes=NOTES, absent={"command": "./absent"}, empty={}, off={"disabled": True})
    await world.start()
    me, notes = world.person(), world.folder / "notes.txt"
    left_out = dict(re.findall(r"⚠️ (\S+) is left out\. (.*)", await me.say("/tools")))
    assert left_out.keys() == {"absent", "empty", "notes_climb"}
    assert "refers to itself" in left_out["notes_climb"]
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
    servers(world, old={"command": sys.executable, "args": ["-c", CARELESS]})
    await world.start()
    me = world.person()
    assert set(re.findall(r"⚠️ (\S+) is left out", await me.say("/tools"))) == {"old_root", "old_type", "old_dash"}
    assert "• old_good" in me.text


async def test_a_shared_server_that_dies_is_started_again_and_nothing_is_repeated(world):
    servers(world, notes=NOTES)
    await world.start(SHARED_TOOLS="notes")
    friend = world.person(FRIEND)
    psutil.Process(int((await friend.use(call("notes_about")))["output"].split()[0])).kill()
    assert "notes_about" in world.gemini.asked[0].tools
    await friend.use(call("notes_write_note", text="Eggs", crash=True))
    assert "cannot tell whether" in await friend.tap("Confirm")
    assert "output" in await friend.use(call("notes_about"))
    assert (world.folder / "notes.txt").read_text() == "Eggs"


@pytest.mark.parametrize(("kind", "path"), [("streamable-http", "mcp"), ("sse", "sse")])
async def test_an_http_server_may_come_late_and_go_away(world, kind, path):
    port = free_port()
    servers(
        world, web={"type": kind, "url": f"http://127.0.0.1:{port}/{path}", "headers": {"Authorization": "Bearer key"}}
    )
    await world.start()
    me = world.person()
    assert "web is left out" in await me.say("/tools")
    world.processes.append(server := subprocess.Popen([sys.executable, "-P", SERVER, kind, str(port)]))

    async def offered():
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port)) and "web_caller" in await me.say("/tools")

    await until(offered, 40)
    assert "web is left out" not in me.text
    assert await me.use(call("web_caller")) == {"output": "Bearer key"}
    server.kill()
    server.wait()
    assert "not answering" in (await me.use(call("web_caller")))["error"]
    assert "web is left out" in await me.say("/tools")
    assert "web_caller" not in me.text


async def test_a_server_that_is_busy_with_a_write_is_left_to_finish(world, monkeypatch):
    monkeypatch.setattr(mcp_servers, "PROBE_SECONDS", 0.3)
    servers(world, notes=NOTES)
    await world.start()
    await (me := world.person()).use(call("notes_write_slowly", folder=None))
    me.press(*me.button("Confirm"))
    await until((notes := world.folder / "notes.txt").exists)
    assert "output" in await me.use(call("notes_about"))
    assert notes.read_text() == "Written in None."


async def test_a_write_whose_proxy_gave_up_is_not_called_a_failure(world):
    def answer(request):
        if (message := request.json)["method"] == "tools/call":
            raise Status(504)
        server = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "x", "version": "1"}}
        results = {"initialize": server, "tools/list": {"tools": [{"name": "pay", "inputSchema": {"type": "object"}}]}}
        if message["method"] not in results:
            raise Status(404 if "id" in message else 202)
        return {"jsonrpc": "2.0", "id": message["id"], "result": results[message["method"]]}

    world.server.routes["/mcp"] = answer
    urls = {name: {"url": f"{world.server.url}/{path}"} for name, path in (("bank", "mcp"), ("lost", "elsewhere"))}
    servers(world, **urls, keyless=urls["bank"] | {"env": None, "headers": {"Key": "${JAY_UNSET}"}})
    await world.start()
    me = world.person()
    assert "HTTP 404" in await me.say("/tools")
    assert "needs JAY_UNSET" in me.text
    await me.use(call("bank_pay"))
    assert "cannot tell whether" in await me.tap("Confirm")


async def test_the_mcp_check_says_what_to_fix(world, monkeypatch):
    servers(world)
    assert await check_mcp(world.settings) == "no tools"
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(ToolError, match=r"pip install '\.\[mcp\]'"):
        await check_mcp(world.settings)
    (world.folder / "mcp.json").write_text("{")
    with pytest.raises(ToolError, match="mcpServers object"):
        await check_mcp(world.settings)


def test_no_library_loads_before_its_first_use():
    heavy = {"mcp", "jsonschema", "aiosmtplib", "feedparser", "trafilatura"}
    code = f"import sys, bot.worker, tools.discovery as r; r.built_in_tools(); print(set(sys.modules) & {heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
