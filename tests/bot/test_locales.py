"""The catalogues, and whose language is spoken."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest
from babel.messages.pofile import read_po

from bot.locales import LANGUAGES
from tests.support.features import COMMANDS
from tests.support.world import FRIEND
from tools.discovery import built_in_tools

ROOT = Path(__file__).parents[2]
MARKS = ("_", "N_")


@pytest.fixture(scope="module")
def sentences():
    """Every marked sentence, by Python's own parser: Babel's does not look inside f-strings on every version."""
    found = set()
    for path in [*(ROOT / "bot").rglob("*.py"), *(ROOT / "tools").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            is_marked = isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in MARKS
            if is_marked and isinstance(node.args[0], ast.Constant):
                found.add(node.args[0].value)
    return found


def fixed_parts(text):
    """What a translation must keep: its {names}, its commands and its settings."""
    names = {name for _text, name, *_rest in Formatter().parse(text) if name}
    return names | set(re.findall(rf"/(?:{'|'.join(COMMANDS)})\b|\b[A-Z]+_[A-Z_]+\b", text))


@pytest.mark.parametrize("code", sorted(LANGUAGES.keys() - {"en"}))
def test_a_catalogue_has_every_sentence_and_no_other(code, sentences):
    with (ROOT / f"bot/locales/{code}.po").open("rb") as file:
        translated = {message.id: message.string for message in read_po(file) if message.id and message.string}
    assert sorted(sentences - translated.keys()) == []
    assert sorted(translated.keys() - sentences) == []
    assert [english for english, text in translated.items() if fixed_parts(english) != fixed_parts(text)] == []


async def test_the_language_follows_telegram_until_one_is_picked_and_is_each_users_own(world, me):
    friend = world.person(FRIEND, language="de-AT")
    await friend.say("/remind 2031-05-01 09:00 Tee")
    assert "1. Mai 2031" in friend.text
    assert friend.button("Rückgängig")
    assert "Nothing is scheduled" in await me.say("/reminders")
    await friend.say("/settings")
    await friend.tap("Deutsch")
    await friend.tap("Русский")
    assert "мая 2031" in await friend.say("/reminders")
    world.gemini.will("Да.")
    await friend.say("?")
    assert "app language ru" in world.gemini.asked[0].text


async def test_a_language_without_a_catalogue_gets_english(world, me):
    assert "Nothing is scheduled" in await world.person(FRIEND, language="ja").say("/reminders")


@pytest.mark.parametrize(
    ("code", "other_form"),
    [
        ("fr", r"\b(tu|toi|te|ton|ta|tes|indique une|réessaie plus)\b"),
        ("ru", r"\b(ты|теб[яе]|тво[йяеиёю]\w*|попробуй|укажи|пришли|проверь)\b"),
        ("es", r"\busted(es)?\b"),
    ],
)
def test_a_catalogue_addresses_users_in_one_form(code, other_form):
    said_to_the_bot = {tool.example for tool in built_in_tools()}
    with (ROOT / f"bot/locales/{code}.po").open("rb") as file:
        said_to_users = [message.string for message in read_po(file) if message.id not in said_to_the_bot]
    assert [text for text in said_to_users if re.search(other_form, text, re.I)] == []
