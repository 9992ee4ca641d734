"""Connecting a mailbox, its state, and its password."""

import io
import zipfile

import pytest

from tests.support.dovecot import CERTIFIED_NAME, PASSWORD, PROGRAM, Dovecot, letter
from tests.support.gemini import call
from tests.support.outside import free_port
from tests.support.stored import everything
from tests.support.world import FRIEND, GROUP, OWNER
from tools import ToolError
from tools.kit import hosts
from tools.mail import client, connecting, servers, sessions, store
from tools.mail.servers import Server, read_mail_login

SEARCH = call("search_mail")


@pytest.fixture
def remote(monkeypatch):
    """Has the bot take every name for a public server's, which is in fact on loopback."""

    async def look_up(settings, name, *, may_be_private):
        return hosts.Host(name, "127.0.0.1", is_private=False, is_loopback=False)

    monkeypatch.setattr(connecting, "look_up", look_up)
    monkeypatch.setattr(sessions, "look_up", look_up)
    yield
    client.tls_context.cache_clear()


async def has_mail_tools(person):
    return "output" in await person.use(SEARCH)


async def stored_mailboxes(world):
    return await store.mailboxes_of_users(world.db, [OWNER, FRIEND])


@pytest.mark.parametrize(
    ("address", "server"),
    [
        ("Gmail", Server("imap.gmail.com", 993, True)),
        ("icloud", Server("imap.mail.me.com", 993, True)),
        ("fastmail.com", Server("imap.fastmail.com", 993, True)),
        ("IMAP.example.org", Server("imap.example.org", 993, True)),
        ("imap.example.org:143", Server("imap.example.org", 143, False)),
        ("imap.example.org:9993", Server("imap.example.org", 9993, True)),
        ("imap://imap.example.org:1143", Server("imap.example.org", 1143, False)),
        ("[::1]:1143", Server("::1", 1143, False)),
        ("imaps://localhost:9993", Server("localhost", 9993, True)),
    ],
)
def test_an_address_names_a_server_and_its_kind_of_tls(address, server):
    assert read_mail_login(f"{address} ann secret")[0] == server


def test_a_gmail_address_needs_no_server_and_its_password_loses_its_spaces():
    server, login = read_mail_login("ann@gmail.com abcd efgh ijkl mnop")
    assert server.host == "imap.gmail.com"
    assert login.username == "ann@gmail.com"
    assert login.password == "abcdefghijklmnop"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("outlook ann@example.org secret", "accept no password"),
        ("ann@hotmail.com secret", "accept no password"),
        ("outlook.office365.com:993 ann secret", "accept no password"),
        ("ann@example.org secret words", "Name the server first"),
        ("imap.example.org:port ann secret", "cannot read the server's address"),
        ("https://example.org ann secret", "cannot read the server's address"),
        ("imap.example.org ann", "in that order"),
    ],
)
def test_a_line_that_cannot_work_is_explained(line, words):
    with pytest.raises(ToolError, match=words):
        read_mail_login(line)


async def test_the_steps_are_numbered_and_say_that_outlook_does_not_work(me):
    await me.say("/connect")
    steps = await me.tap("Mailbox")
    assert "1. Make an app password" in steps
    assert "Outlook" in steps


async def test_the_password_is_nowhere_in_clear_and_sealed_only_in_its_row(world, ann):
    (mailbox,) = await stored_mailboxes(world)
    await ann.use(SEARCH)
    await ann.say("/export")
    with zipfile.ZipFile(io.BytesIO(world.telegram.called("sendDocument")[0]["document"])) as export:
        exported = {name: export.read(name).decode() for name in export.namelist()}
    assert "127.0.0.1" in exported["mailboxes.jsonl"]
    assert mailbox.sealed_password not in str(exported)
    assert "zq-secret" not in await everything(world)
    assert "zq-secret" not in str([request.text for request in world.gemini.asked])


async def test_the_tools_are_declared_only_to_the_mailboxs_user_in_private(world, ann):
    assert "Your mail" in await ann.say("/tools")
    for other in (world.person(FRIEND), world.person(OWNER, GROUP)):
        assert "Your mail" not in await other.say("/tools")
        assert not await has_mail_tools(other)
        assert "127.0.0.1" not in await other.say("/accounts")
    assert "/connect" in await world.person(FRIEND).say("/tools")


async def test_the_tools_outlast_a_change_of_settings_and_its_undo(ann):
    assert "output" in await ann.use(call("update_settings", units="imperial"), SEARCH)
    assert "Undone" in await ann.tap("Undo")
    assert await has_mail_tools(ann)


async def test_disconnect_takes_the_password_the_watches_and_the_tools(world, ann):
    await ann.use(call("watch_mail", query="school"))
    assert "ann (127.0.0.1)\nConnected" in await ann.say("/accounts")
    assert "watches have ended" in await ann.tap("Disconnect")
    assert "Undo" not in ann.sees
    assert not await stored_mailboxes(world)
    assert "school" not in await ann.say("/reminders")
    assert not await has_mail_tools(ann)


async def test_nobody_else_can_disconnect_a_mailbox(world, ann):
    await ann.say("/accounts")
    _message, button = ann.button("Disconnect")
    friend = world.person(FRIEND)
    await friend.say("/help")
    friend.press(friend.messages[-1], button)
    assert "no longer connected" in await friend.answer()
    assert await stored_mailboxes(world)


async def test_erase_takes_the_mailbox_and_its_tools(world, ann):
    await ann.say("/erase")
    await ann.tap("Erase")
    assert not await stored_mailboxes(world)
    assert not await has_mail_tools(ann)


async def test_a_dead_password_is_told_once_and_connecting_again_mends_it(world, dovecot, ann):
    dovecot.set_password("ann", 'n€w "pass\\wörd"')
    assert "refused" in (await ann.use(SEARCH))["error"]
    assert "/connect mail" in ann.text
    await ann.use(SEARCH)
    assert ann.text == "Done."
    assert "refused" in await ann.say("/accounts")
    assert "Connected again" in await ann.say(f'/connect mail {dovecot.address} ann n€w "pass\\wörd"')
    assert "refused" not in await ann.say("/accounts")
    assert len(await stored_mailboxes(world)) == 1
    assert await has_mail_tools(ann)


async def test_a_wrong_password_leaves_the_stored_one_alone(dovecot, ann):
    assert "refused" in await ann.say(f"/connect mail {dovecot.address} ann mistyped")
    assert await has_mail_tools(ann)


async def test_a_changed_key_asks_for_connecting_again(world, dovecot, ann):
    await world.start(SECRET_KEY="another key")
    assert "key has changed" in await ann.say("/accounts")
    await ann.use(SEARCH)
    assert "Send /connect again" in ann.text
    await ann.say(f"/connect mail {dovecot.address} ann {PASSWORD}")
    assert await has_mail_tools(ann)


async def test_a_member_reaches_a_private_address_only_while_it_is_trusted(world, dovecot, friend):
    line = f"/connect mail {dovecot.address} ann {PASSWORD}"
    assert "TRUSTED_HOSTS" in await friend.say(line)
    assert not dovecot.logged("Login:")
    await world.start(TRUSTED_HOSTS="127.0.0.1")
    assert "Connected" in await friend.say(line)
    await world.start(TRUSTED_HOSTS=None)
    assert "TRUSTED_HOSTS" in (await friend.use(SEARCH))["error"]


async def test_a_closed_port_is_named(me):
    port = free_port()
    assert f"127.0.0.1 on port {port}" in await me.say(f"/connect mail 127.0.0.1:{port} ann secret")


async def test_a_user_has_only_so_many_mailboxes(monkeypatch, dovecot, ann):
    monkeypatch.setattr(connecting, "MOST_MAILBOXES", 1)
    dovecot.set_password("bo", PASSWORD)
    assert "Disconnect one" in await ann.say(f"/connect mail {dovecot.address} bo {PASSWORD}")


async def test_icloud_is_also_tried_with_the_name_before_the_at(monkeypatch, dovecot, me):
    monkeypatch.setattr(servers, "ICLOUD", "127.0.0.1")
    assert "Connected" in await me.say(f"/connect mail {dovecot.address} ann@example.org {PASSWORD}")
    assert await has_mail_tools(me)


@pytest.mark.parametrize("implicit_tls", [True, False])
async def test_a_remote_server_needs_a_trusted_certificate_for_its_name(monkeypatch, remote, dovecot, me, implicit_tls):
    async def connect(name):
        address = f"{name}:{dovecot.tls_port}" if implicit_tls else f"imap://{name}:{dovecot.port}"
        return await me.say(f"/connect mail {address} ann {PASSWORD}")

    assert "no valid certificate" in await connect(CERTIFIED_NAME)
    monkeypatch.setenv("SSL_CERT_FILE", str(dovecot.certificate))
    client.tls_context.cache_clear()
    assert "no valid certificate" in await connect("other.example.org")
    assert not dovecot.logged("Login:")
    assert "Connected" in await connect(CERTIFIED_NAME)
    dovecot.deliver(letter("Sports day"))
    assert "Sports day" in str(await me.use(SEARCH))


@pytest.mark.skipif(not PROGRAM, reason="Dovecot is not installed")
async def test_a_remote_server_without_starttls_gets_no_password(remote, me):
    with Dovecot(has_tls=False) as dovecot:
        assert "no encryption" in await me.say(f"/connect mail imap://{CERTIFIED_NAME}:{dovecot.port} ann {PASSWORD}")
        assert not dovecot.logged("Login:")


async def test_loopback_needs_no_valid_certificate(dovecot, me):
    assert "Connected" in await me.say(f"/connect mail imaps://127.0.0.1:{dovecot.tls_port} ann {PASSWORD}")
