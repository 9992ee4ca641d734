import pytest
from sqlalchemy import select

from memory.store.tables import usage
from tests.support.gemini import call, over_quota
from tests.support.local import LocalServer, native
from tests.support.server import Status


def verdicts(report):
    return {line[8:24].strip(): line[:8].strip() for line in report.stdout.splitlines()}


async def test_a_data_service_that_is_down_or_half_set_up_is_only_a_warning(world, me):
    world.feeds.failure = Status(503)
    report = await world.cli("doctor", SMTP_URL="smtp://user:mail-secret@127.0.0.1")
    assert report.returncode == 0
    assert "a worker is active" in report.stdout
    assert "EMAIL_FROM" in report.stdout
    found = verdicts(report)
    for name in ("Settings", "Database", "Telegram", "Models", "Tool call", "Embedder"):
        assert found[name] == "ok", name
    assert found["Weather"] == "warning"
    assert found["Email"] == "warning"
    assert "mail-secret" not in report.stdout


@pytest.mark.parametrize(
    ("name", "value", "subject"),
    [
        ("TELEGRAM_BOT_TOKEN", "1:wrong-secret", "Telegram"),
        ("GEMINI_API_KEY", "wrong-secret", "Models"),
        ("CHAT_MODELS", "gemini-retired", "Models"),
        ("DATABASE_URL", "postgres://user:wrong-secret@/db?host=/dev/null", "Database"),
    ],
)
async def test_what_the_bot_needs_fails_the_check_and_is_named(world, name, value, subject):
    report = await world.cli("doctor", **{name: value})
    assert report.returncode == 1
    assert verdicts(report)[subject] == "FAILED"
    assert name in report.stdout
    assert "wrong-secret" not in report.stdout + report.stderr


async def test_a_webhook_is_found_and_left_alone(world):
    world.telegram.webhook = "https://elsewhere.example"
    report = await world.cli("doctor")
    assert report.returncode == 1
    assert "webhook" in report.stdout
    assert world.telegram.webhook


async def test_the_call_and_the_embedding_are_entered_in_the_ledger(world, db):
    await world.cli("doctor")
    rows = await db.rows(select(usage.c.model, usage.c.requests).order_by(usage.c.model))
    assert [tuple(row) for row in rows] == [("gemini-3.5-flash-lite", 1), ("gemini-embedding-2", 1)]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("It is sunny there.", "made no call"),
        (call("get_weather"), "made a wrong call"),
        (over_quota("Day", 5), "has used up today's quota"),
    ],
)
async def test_a_model_that_does_not_make_the_call_is_a_warning(world, reply, words):
    world.gemini.trial = reply
    report = await world.cli("doctor")
    assert report.returncode == 0
    assert verdicts(report)["Tool call"] == "warning"
    assert words in report.stdout


async def test_the_call_is_tried_on_the_first_model_that_is_offered(world):
    report = await world.cli("doctor", CHAT_MODELS="gemini-retired,gemini-3.8-flash")
    assert "gemini-3.8-flash made the right call" in report.stdout


async def test_a_local_model_is_tried_too(world):
    local = LocalServer(world.server)
    local.will(native("get_weather", '{"location": "Reykjavik"}'))
    report = await world.cli("doctor", **local.env)
    assert "local:small made the right call" in report.stdout
    assert local.tools() == ["get_weather"]
