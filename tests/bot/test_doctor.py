import pytest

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
    for name in ("Settings", "Database", "Telegram", "Models", "Embedder"):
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
