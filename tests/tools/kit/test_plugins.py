"""Tools, commands, buttons, jobs and checks from a folder and from packages."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from bot.features import all_features
from tests.support.gemini import call
from tests.support.plugins import install_plugins, left_out
from tests.support.world import FRIEND, OWNER, until
from tools import ToolError
from tools.discovery import describe_plugins

GUIDE = Path(__file__).parents[3] / "docs/writing-a-tool.md"
TOOL_EXAMPLE, COMMAND_EXAMPLE, TABLE_EXAMPLE = re.findall(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.S)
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

FAULTY = """
from dataclasses import dataclass
from tools import ButtonData, button, check, command, job

@dataclass(frozen=True)
class Undo(ButtonData):
    action = "undo"

@command("Two Words", "A bad name")
async def badly_named(request): return "Never."
@command("help", "A taken name")
async def taken(request): return "Never."
@command("plain", "No async")
def plain(request): return "Never."
@button(Undo)
async def taken_button(request, data): return "Never."
@job("Plain job")
def plain_job(runtime): ...
@check("Plain check")
def plain_check(settings): return "Never."
@command("sound", "Nothing wrong")
async def sound(request): return "Sound."
"""

CHANGING_CARD = """
from pathlib import Path
from tools import tool

async def card(ctx): return f"Pay {Path('price').read_text()}?"

@tool(approval=card)
def pay(): Path("paid").touch()
"""

COUNTING = """
from itertools import count
from tools import tool

numbers = count(1)

@tool
def next_number(): return next(numbers)
"""


def menus(world):
    """The command names in each menu that Telegram was given."""
    return [[each["command"] for each in menu["commands"]] for menu in world.telegram.called("setMyCommands")]


async def test_the_guides_tool_works(world):
    install_plugins(world, paint=TOOL_EXAMPLE)
    await world.start()
    friend = world.person(FRIEND)
    assert await friend.use(call("paint_needed", area=30)) == {"output": "Friend needs 6 litres."}
    assert await friend.use(call("paint_needed", area=0)) == {"error": "The area must be above zero."}
    assert "🧩 paint_needed\n“How much paint" in await friend.say("/tools")


async def test_the_guides_command_answers_and_is_in_help_and_the_menu(world):
    install_plugins(world, dice=COMMAND_EXAMPLE)
    await world.start()
    friend = world.person(FRIEND)
    assert re.fullmatch(r"Friend rolls [1-6] of 6\.", await friend.say("/roll"))
    assert await friend.say("/roll many") == "Give the number of sides: /roll 20"
    assert "/roll – Roll a die" in await friend.say("/help")
    await until(lambda: menus(world))
    assert all("roll" in menu for menu in menus(world))
    assert not world.gemini.asked


async def test_the_guides_button_works_also_after_a_restart(world):
    install_plugins(world, dice=COMMAND_EXAMPLE)
    await world.start()
    friend = world.person(FRIEND)
    await friend.say("/roll 20")
    await world.start()
    assert re.fullmatch(r"Friend rolls \d+ of 20\.", await friend.tap("Again"))


async def test_the_guides_job_sends_a_message(world):
    install_plugins(world, dice=COMMAND_EXAMPLE)
    await world.start()
    message = await world.person().hears("The dice are ready.")
    assert message.chat == OWNER


async def test_the_guides_check_is_a_line_of_doctor(world):
    install_plugins(world, dice=COMMAND_EXAMPLE)
    report = (await world.cli("doctor")).stdout
    assert re.search(r"ok +Dice +a test roll gave [1-6]", report)
    assert re.search(r"ok +Plugins +/roll, ", report)


async def test_a_bad_name_a_taken_name_and_a_plain_function_are_left_out_with_a_reason(world):
    expected = {
        "/Two Words": "Telegram's menu takes 100 commands",
        "/help": "That name is taken.",
        "/plain": "It should be an async function.",
        "undo": "That name is taken.",
        "Plain job": "It should be an async function.",
        "Plain check": "It should be an async function.",
    }
    install_plugins(world, faulty=FAULTY)
    report = (await world.cli("doctor")).stdout
    await world.start()
    me = world.person()
    listing = await me.say("/tools")
    for name, reason in expected.items():
        assert f"{name} is left out. {reason}" in listing
        assert f"{name} is left out. {reason}" in report
    assert await me.say("/sound") == "Sound."
    assert "/sound – Nothing wrong" in await me.say("/help")
    assert "I do not know /plain" in await me.say("/plain")
    await until(lambda: menus(world))
    assert not {"Two Words", "plain"} & set(menus(world)[0])


async def test_nothing_is_done_if_the_card_would_read_differently_at_the_tap(world):
    install_plugins(world, shop=CHANGING_CARD)
    price = world.folder / "price"
    price.write_text("5")
    await world.start()
    me = world.person()
    await me.use(call("pay"))
    price.write_text("50")
    assert "nothing was done" in await me.tap("Confirm")
    assert not (world.folder / "paid").exists()


async def test_a_repeated_call_runs_once_unless_another_came_between(world):
    install_plugins(world, counting=COUNTING)
    await world.start()
    me = world.person()
    number = call("next_number")
    assert (await me.use(number, number))["output"] == 1
    assert (await me.use(number, call("get_current_datetime"), number))["output"] == 3


async def test_a_package_offers_a_module_or_a_function(world, monkeypatch):
    for name in ("whole", "single"):
        (world.folder / f"jay_{name}.py").write_text(f"from tools import tool\n@tool\ndef {name}(): ...\n")
    about = world.folder / "jay-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: jay\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[scrubjay.tools]\na = jay_whole\nb = jay_single:single\n")
    monkeypatch.syspath_prepend(world.folder)
    assert describe_plugins(world.settings, all_features(world.settings)) == "single, whole"
    world.env["PLUGINS_DIR"] = "nowhere"
    with pytest.raises(ToolError, match="no such folder"):
        describe_plugins(world.settings, all_features(world.settings))


async def test_what_is_broken_costs_only_itself(world):
    install_plugins(
        world, mixed=MIXED, typo="def (", quits="raise SystemExit", email="import no_such_library", bare="", _aid="1/0"
    )
    await world.start()
    me = world.person()
    reasons = await left_out(me)
    assert reasons.keys() == {"plug", "spread", "größe", "remember", "typo.py", "quits.py", "email.py", "bare.py"}
    assert "no_such_library" in reasons["email.py"]
    assert "set SPADE_KEY" in me.text
    assert "left out" not in await world.person(FRIEND).say("/tools")
    assert "SystemExit" in (await me.use(call("leave")))["error"]
    assert "get the rest" in (await me.use(call("ramble")))["note"]
    await me.use(call("unlock", door="shed\nalso: safe"))
    assert (
        me.messages[0].text
        == 'This acts outside our chat, so it waits for your tap:\n🔧 unlock\ndoor: "shed\\nalso: safe"'
    )
    assert '"open": "shed' in await me.tap("Confirm")


async def test_a_plugin_can_be_ordinary_python(world):
    install_plugins(world, ordinary=ORDINARY, _jay_helper="TWO = 2")
    await world.start()
    me = world.person()
    reasons = await left_out(me)
    assert reasons.keys() == {"careless"}
    assert reasons["careless"].startswith("TypeError: needs:")
    assert "Try {this}" in me.text
    assert await me.use(call("wrapped", parent=None)) == {"output": [None, 3]}
    assert "Times" in world.gemini.asked[-1].text
    assert await me.use(call("cached")) == {"output": "2?"}
    assert "CancelledError" in (await me.use(call("gives_up")))["error"]
    await me.use(call("long"))
    await me.tap("Confirm")
    assert [sent["document"] for sent in world.telegram.called("sendDocument")] == [b"word " * 1000]


def test_no_library_loads_before_its_first_use():
    heavy = {"mcp", "jsonschema", "aiosmtplib", "imapclient", "feedparser", "trafilatura"}
    code = f"import sys, bot.worker, tools.discovery as r; r.built_in_tools(); print(set(sys.modules) & {heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


async def test_the_guides_table_can_be_queried(world):
    install_plugins(world, planets=TABLE_EXAMPLE)
    await world.start()
    response = await world.person().use(call("query_table", sql="select sum(moons) from planets"))
    assert response["output"]["rows"] == [[3]]
