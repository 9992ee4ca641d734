"""Email, and the tap that it waits for."""

import pytest
from sqlalchemy import update

from memory.store.tables import approvals
from tests.support.gemini import call
from tests.support.outside import HomeAssistant, Mailbox, certificate, free_port
from tests.support.world import FRIEND, GROUP, until
from tools import ToolError
from tools.mail import smtp
from tools.mail.checks import check_mail
from tools.mail.tools import send_email


def email(recipient="team@example.com", subject="Meeting", body="See you at nine."):
    return call("send_email", recipient=recipient, subject=subject, body=body)


@pytest.fixture
def mailbox(world):
    with Mailbox() as mailbox:
        world.env |= mailbox.env
        yield mailbox


async def test_the_card_shows_what_is_sent_and_a_double_tap_after_a_restart_sends_it_once(world, mailbox, me):
    body = "Grüße *an* alle\n.\nBcc: no@example.com"
    assert "Not done yet" in (await me.use(email("Ann <ann@example.com>; bo@example.com", "Café", body)))["output"]
    card, send = me.button("Send")
    assert card.text.endswith(f"<jay@example.org>\nTo: ann@example.com, bo@example.com\nSubject: Café\n\n{body}")
    await world.start()
    assert not mailbox.mails
    me.press(card, send)
    me.press(card, send)
    await world.settled()
    (sent,) = mailbox.mails
    assert sent["Subject"] == "Café"
    assert sent.get_content().splitlines() == body.splitlines()
    assert mailbox.envelopes[0].rcpt_tos == ["ann@example.com", "bo@example.com"]
    assert not card.buttons
    assert me.text == "✅ Email sent to ann@example.com, bo@example.com: Café"


async def test_only_the_asker_decides_and_only_once(world, mailbox, me):
    owner = world.person(chat=GROUP)
    friend = world.person(FRIEND, GROUP)
    await owner.use(email())
    send = owner.button("Send")
    assert "Only the person who asked" in await friend.tap("Send")
    assert "Only the person who asked" in await friend.tap("Cancel")
    assert "Nothing was done" in await owner.tap("Cancel")
    owner.press(*send)
    await world.settled()
    await me.use(email(subject="Second"))
    cancel = me.button("Cancel")
    await me.tap("Send")
    me.press(*cancel)
    assert "already decided" in await me.answer()
    assert [sent["Subject"] for sent in mailbox.mails] == ["Second"]


async def test_a_slow_send_does_not_hold_up_the_chat(world, mailbox, me):
    await me.use(email())
    mailbox.answering.clear()
    me.press(*me.button("Send"))
    await until(lambda: mailbox.mails)
    world.gemini.will("Still here.")
    me.post("/tools")
    me.post("Hello?")
    await me.hears("Still here.")
    assert "Try saying" in me.text
    assert "✅" not in me.text
    mailbox.answering.set()
    await me.hears("✅ Email sent")


async def test_a_card_expires(world, mailbox, me):
    await me.use(email())
    await world.db.execute(update(approvals).values(at=approvals.c.at - 25 * 3600))
    assert "expired" in await me.tap("Send")
    assert not mailbox.mails


async def test_a_kill_during_the_send_is_reported_and_not_repeated(world, mailbox):
    worker = await world.spawn_worker()
    me = world.person()
    await me.use(email())
    mailbox.answering.clear()
    me.press(*me.button("Send"))
    await until(lambda: mailbox.mails)
    worker.kill()
    worker.wait()
    mailbox.answering.set()
    await world.start()
    assert "cannot tell whether" in await me.answer()
    assert "See you at nine." in me.text
    assert len(mailbox.mails) == 1


async def test_a_send_with_no_answer_is_reported_as_unknown(mailbox, me, monkeypatch):
    mailbox.verdict = ""
    await me.use(email())
    assert "cannot tell whether" in await me.tap("Send")
    await me.use(email())
    mailbox.answering.clear()
    monkeypatch.setattr(send_email.tool, "timeout", 0.3)
    assert "cannot tell whether" in await me.tap("Send")


async def test_what_the_server_refuses_is_named(mailbox, me):
    await me.use(email("nobody@example.com, ann@example.com"))
    assert "sent to ann@example.com: Meeting\nThe mail server refused these addresses: nobody@" in await me.tap("Send")
    await me.use(email("nobody@example.com"))
    assert "did not work: The mail server refused these addresses" in await me.tap("Send")
    mailbox.verdict = "554 Spam"
    await me.use(email())
    assert "code 554" in await me.tap("Send")


async def test_bad_arguments_get_no_card_and_add_no_header(world, mailbox, me):
    for bad in (
        email(subject="Hi\r\nBcc: spy@example.com"),
        email(subject="Hi\u2028Bcc: spy@example.com"),
        email(subject="=?utf-8?q?Hi=0ABcc:_spy@example.com?="),
        email("ann@example.com\nBcc: spy@example.com"),
        email("Ann"),
        email(""),
        email(body="x" * 20_001),
    ):
        assert "error" in await me.use(bad)
    assert not any(message.buttons for message in world.telegram.shown)


async def test_a_tool_that_acts_is_the_owners_until_shared(world, mailbox, me, friend):
    world.env |= HomeAssistant(world.server).env
    assert "no tool named" in (await friend.use(email()))["error"]
    await world.start(SHARED_TOOLS="send_email")
    await friend.use(email())
    assert "set_thermostat" not in world.gemini.asked[-1].tools
    send = friend.button("Send")
    await world.start(SHARED_TOOLS=None)
    friend.press(*send)
    assert "not available now" in await friend.answer()
    assert not mailbox.mails


@pytest.mark.parametrize(("scheme", "option"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
async def test_a_remote_server_gets_the_password_only_over_verified_tls(world, monkeypatch, scheme, option):
    monkeypatch.setattr(smtp, "is_loopback", lambda host: False)
    path = world.folder / "certificate.pem"

    async def check(mailbox, password="p%40ss%2Fword"):
        world.env |= mailbox.env | {"SMTP_URL": f"{scheme}://jay:{password}@{mailbox.address}"}
        return await check_mail(world.settings)

    for options, trusted in (
        ({}, False),
        ({option: certificate(path, "192.0.2.1")}, True),
        ({option: certificate(world.folder / "other")}, False),
    ):
        if trusted:  # But it is another host's.
            monkeypatch.setenv("SSL_CERT_FILE", str(path))
        with Mailbox(auth_require_tls=False, **options) as mailbox, pytest.raises(ToolError, match="verified TLS"):
            await check(mailbox)
        assert not mailbox.logins
    with Mailbox(auth_require_tls=False, **{option: certificate(path)}) as mailbox:
        assert "jay@example.org" in await check(mailbox)
        assert mailbox.logins == [("jay", "p@ss/word")]
        with pytest.raises(ToolError, match="password in SMTP_URL"):
            await check(mailbox, "wrong")


async def test_a_local_server_that_wants_tls_for_the_login_is_explained(world, mailbox):
    world.env["SMTP_URL"] = f"smtp://jay:secret@{mailbox.address}"
    with pytest.raises(ToolError, match="verified TLS"):
        await check_mail(world.settings)
    assert not mailbox.logins


async def test_the_mail_check_names_the_setting_to_fix(world, mailbox):
    for name, value, words in (
        ("SMTP_URL", f"smtp://127.0.0.1:{free_port()}", "could not be reached"),
        ("SMTP_URL", "mail.example.org", "SMTP_URL should look like"),
        ("EMAIL_FROM", "Jay", "EMAIL_FROM should be"),
    ):
        world.env[name] = value
        with pytest.raises(ToolError, match=words):
            await check_mail(world.settings)
    assert smtp.is_loopback("::1")
    assert not any(map(smtp.is_loopback, ["127.0.0.1.example.org", "192.0.2.1"]))
