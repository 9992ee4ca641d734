"""The questions and the answers that they should find are model-labelled."""

import json
import tomllib
from pathlib import Path

import pytest

from bot.agent.history import RESULT_CHARACTERS
from bot.locales import use_language
from tests.support.gemini import call
from tools.manual import pages
from tools.manual.tools import app_help

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("language", "question", "command"),
    [
        ("en", "how do I let my sister in?", "/invite"),
        ("en", "can my wife use you too?", "/invite"),
        ("en", "how do I kick someone out?", "/users"),
        ("en", "how can I delete everything you know about me?", "/erase"),
        ("en", "can I download my data?", "/export"),
        ("en", "how do I connect my Google calendar?", "/connect"),
        ("en", "how do I change the language?", "/settings"),
        ("en", "can you send me a summary every morning?", "/briefing"),
        ("en", "how do I start over?", "/new"),
        ("en", "what do you remember about me?", "/memories"),
        ("en", "how much of my quota have I used?", "/usage"),
        ("en", "can you talk like a pirate from now on?", "/persona"),
        ("en", "how do I delete my weight log?", "/log"),
        ("en", "what can you do?", "/tools"),
        ("de", "Wie lösche ich alle meine Daten?", "/erase"),
        ("es", "¿Cómo conecto mi calendario?", "/connect"),
        ("fr", "Comment changer de fuseau horaire ?", "/timezone"),
        ("ru", "Как удалить все мои данные?", "/erase"),
    ],
)
async def test_the_fitting_command_comes_first(language, question, command):
    await use_language(language)
    assert app_help(question)["commands"][0].startswith(f"{command}:")


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("who can read my messages?", "The host"),
        ("why don't you answer in our group?", "privacy mode"),
        ("how do I back up the bot?", "scrubjay backup"),
        ("how do I snooze a reminder?", "Snooze"),
    ],
)
def test_what_has_no_command_is_answered_from_the_pages(question, words):
    assert words in str(app_help(question)["manual"])


@pytest.mark.parametrize(
    "question",
    ["how do I set this up for my family?", "How do we share a list?", "how do I link our family's Google calendar?"],
)
def test_the_page_for_families_is_found(question):
    assert any(section.startswith("Setting up for a family") for section in app_help(question)["manual"])


async def test_the_model_is_told_who_may_use_a_command(friend):
    response = await friend.use(call("app_help", question="how do I let my sister in?"))
    assert response["output"]["commands"][0] == "/invite: Make a link that lets one person in (only: owner, in private)"


def test_words_that_the_manual_lacks_get_advice():
    found = app_help("zqxv")
    assert found["manual"] == {}
    assert "English" in found["note"]


def test_an_answer_is_short_enough_to_stay_in_the_history():
    longest = sorted((passage.text for passage in pages.passages()), key=len)[-6:]
    assert len(json.dumps(app_help(" ".join(longest)), ensure_ascii=False)) < RESULT_CHARACTERS


def test_the_pages_for_developers_are_not_searched():
    assert not [passage for passage in pages.passages() if passage.section.startswith("Architecture")]


def test_the_wheel_and_the_image_are_given_the_pages():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert pages.FOLDER.name in wheel["packages"]
    assert f"!{pages.FOLDER.name}" in (ROOT / ".dockerignore").read_text().split()
