import logging
import subprocess
import sys

import pytest

from bot.logs import SafeFormatter
from tests.support.gemini import KEY, call
from tests.support.telegram import TOKEN
from tests.support.terminal import Screen


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TELEGRAM_BOT_TOKEN", "1:wrong-secret"),
        ("TELEGRAM_BOT_TOKEN", "1:wrong-secret ünd more"),
        ("TELEGRAM_BOT_TOKEN", None),
        ("GEMINI_API_KEY", "wrong-secret"),
        ("GEMINI_API_KEY", None),
        ("OWNER_ID", "@wrong-secret"),
        ("CONTACT", "wrong-secret"),
        ("DEFAULT_TIMEZONE", "Europe"),
        ("DATA_DIR", "/dev/null/data"),
        ("DATABASE_URL", "mysql://user:wrong-secret@localhost/db"),
        ("DATABASE_URL", "postgres://user:wrong-secret@/db?host=/dev/null"),
    ],
)
async def test_a_bad_setting_stops_the_start_with_one_line_that_names_it(world, name, value):
    done = await world.cli(**{"DATABASE_URL": None, name: value})
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1
    assert name in done.stderr
    assert "wrong-secret" not in done.stderr
    assert "wrong-secret" not in done.stdout


async def test_the_first_run_asks_checks_writes_a_private_file_and_prints_the_claim_link(world):
    world.env |= {"TELEGRAM_BOT_TOKEN": None, "GEMINI_API_KEY": None, "OWNER_ID": None, "CHAT_MODELS": None}
    screen = Screen(world)
    for question, line in [("Bot token", "1:wrong"), ("Bot token", TOKEN), ("Gemini key:", f" {KEY} ")]:
        await screen.answer(question, line, hidden=True)
    await screen.answer("Contact (Enter skips)", "")
    await screen.shows("https://t.me/scrubjay_test_bot?start=")
    for words in ("was refused", "BotFather", "aistudio", "18 or older", "EEA"):
        assert words in screen.text
    assert TOKEN not in screen.text
    assert KEY not in screen.text
    saved = world.folder / ".env"
    assert saved.read_text() == f"TELEGRAM_BOT_TOKEN={TOKEN}\nGEMINI_API_KEY={KEY}\n"
    assert saved.stat().st_mode & 0o777 == 0o600


async def test_the_terminal_chat_has_the_agent_the_commands_and_the_buttons(world):
    world.gemini.will(call("get_stock_price", symbol="ACME"), "It is **110**.")
    lines = "/remember I own four\n\nHow is Acme?\n/1\n/memories\n"
    done = await world.cli(stdin=lines, TELEGRAM_BOT_TOKEN=None)
    assert done.stdout.startswith("🧠 I own four\n[/1 Undo]\n\nIt is **110**.\n\n↩️ Undone: 🧠 I own four\n")
    assert "I own four" in world.gemini.asked[0].text
    assert done.stdout.count("I own four") == 2


async def test_a_reminder_set_in_the_terminal_rings_in_telegram(world, me):
    done = await world.cli("chat", stdin="/remind in 2 seconds stretch\n")
    assert "stretch" in done.stdout
    assert (await me.hears("stretch")).chat == me.id


def test_help_imports_nothing_heavy():
    code = "import sys, bot.cli; print({'sqlalchemy', 'pydantic', 'numpy', 'telegram', 'asyncio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_log_line_holds_no_secret_and_none_of_an_exceptions_or_a_librarys_words():
    formatter = SafeFormatter(["hunter2"])
    try:
        raise ValueError("what the user " + "wrote")
    except ValueError:
        ours = formatter.format(logging.LogRecord("bot.x", 40, "", 1, "a\nb %s", ("hunter2",), sys.exc_info()))
    theirs = formatter.format(logging.LogRecord("httpx", 40, "client.py", 1, "GET /?q=what the user wrote", (), None))
    assert "a b [secret] (ValueError at test_cli.py:" in ours
    assert "user wrote" not in ours
    assert "user wrote" not in theirs
