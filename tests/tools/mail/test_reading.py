"""Searching and reading mail, and storing its attachments."""

from datetime import UTC, datetime

from sqlalchemy import select

from memory.store.tables import memories
from tests.support.calendar import event, ics
from tests.support.documents import pdf
from tests.support.dovecot import PASSWORD, Dovecot, letter
from tests.support.family import DAY, result
from tests.support.gemini import call
from tests.support.world import FRIEND
from tools.mail import client, folders


async def search(person, query=""):
    return (await person.use(call("search_mail", query=query)))["output"]


async def subjects(person, query=""):
    return [message["subject"] for message in (await search(person, query))["messages"]]


async def read(person, query="", **arguments):
    """Read the newest match."""
    newest = (await search(person, query))["messages"][0]
    return await person.use(call("read_mail", id=newest["id"], **arguments))


def on_day(day):
    return datetime(2026, 3, day, 12, tzinfo=UTC)


async def test_html_in_an_old_charset_is_found_read_as_clean_text_and_left_unread(dovecot, ann):
    head = b"Subject: =?koi8-r?b?+8vPzME=?=\r\nContent-Type: text/html; charset=koi8-r\r\n\r\n"
    dovecot.deliver(head + "<style>p {}</style><p>Собрание <b>в пять</b></p>".encode("koi8-r"), letter("Other"))
    (found,) = (await search(ann, "собрание"))["messages"]
    assert found["subject"] == "Школа"
    assert found["begins"] == "Собрание в пять"
    response = await read(ann, "школа")
    assert response["output"]["text"] == "Собрание в пять"
    assert response["quoted_from"] == "read_mail"
    assert dovecot.flags() == [set(), set()]


async def test_the_inbox_and_the_archives_are_searched_newest_first_and_each_message_comes_once(dovecot, ann):
    in_both = letter("Trip 3")
    dovecot.deliver(in_both, arrived=on_day(3))
    dovecot.deliver(in_both, folder="Everything", arrived=on_day(3))
    dovecot.deliver(letter("Trip 4", "By bus."), folder="Kept", arrived=on_day(4))
    dovecot.deliver(letter("Trip 1"), folder="Kept", arrived=on_day(1))
    dovecot.deliver(letter("Trip 5"), folder="Junk", arrived=on_day(5))
    assert await subjects(ann, "trip") == ["Trip 4", "Trip 3", "Trip 1"]
    assert (await read(ann, "trip"))["output"]["text"] == "By bus."


async def test_an_unmarked_folder_called_archive_is_searched(dovecot, ann):
    dovecot.deliver(letter("Trip"), folder="Archive")
    assert await subjects(ann, "trip") == ["Trip"]


async def test_an_empty_query_gives_the_latest_and_old_mail_is_still_found(monkeypatch, dovecot, ann):
    monkeypatch.setattr(folders, "FIRST_STRETCH", 4)
    assert await subjects(ann) == []
    dovecot.deliver(letter("Oldest"), *(letter(f"No. {number}") for number in range(12)))
    latest = await search(ann)
    assert [message["subject"] for message in latest["messages"]] == [f"No. {n}" for n in range(11, 1, -1)]
    assert "older matches" in latest["note"]
    assert await subjects(ann, "oldest") == ["Oldest"]


async def test_words_phrases_and_prefixes_narrow_a_search(dovecot, ann):
    dovecot.deliver(letter("Sports day", "Bring shoes.", Received="from amazon.example"), arrived=on_day(1))
    bill = letter("Bill", "A day of sports.", "shop@shop.example", [("march.pdf", "application/pdf", b"%PDF")])
    dovecot.deliver(bill, arrived=on_day(9))
    expected = {
        "day SPORTS": ["Bill", "Sports day"],
        '"sports day"': ["Sports day"],
        "from:shop.example": ["Bill"],
        "subject:sports is:unread": ["Sports day"],
        "after:2026-03-05": ["Bill"],
        "before:2026/03/05": ["Sports day"],
        "march.pdf": ["Bill"],
        "amazon": [],
    }
    assert {query: await subjects(ann, query) for query in expected} == expected
    assert "YYYY-MM-DD" in await result(ann, "search_mail", query="after:Monday")
    assert "too long" in await result(ann, "search_mail", query="word " * 100)


async def test_a_search_term_stays_text(dovecot, ann):
    dovecot.deliver(letter("Plain"), letter("Odd", 'Save 50% (now) {5} on a\\b * "x'))
    dovecot.deliver(letter("Kept"), folder="Kept")
    for query in ("50%", "(now)", "{5}", "a\\b", "*", '"x', '"(now) {5}"'):
        assert await subjects(ann, query) == ["Odd"]
    for query in ("ALL", "NOT DELETED", "1:*", "x\r\nA1 DELETE Kept", '"x\r\nA1 DELETE Kept\r\n"', "zq\0zq"):
        assert await subjects(ann, query) == []
    assert await subjects(ann, "kept") == ["Kept"]


async def test_an_id_never_names_another_message_or_another_users(world, dovecot, ann):
    dovecot.deliver(letter("First"), letter("Second"))
    second, first = (await search(ann))["messages"]
    await world.start(TRUSTED_HOSTS="127.0.0.1")
    dovecot.set_password("bo", PASSWORD)
    friend = world.person(FRIEND)
    await friend.say(f"/connect mail {dovecot.address} bo {PASSWORD}")
    assert "no longer where it was" in await result(friend, "read_mail", id=second["id"])
    with dovecot.client() as imap:
        imap.select_folder("INBOX")
        imap.delete_messages([1])
        imap.expunge()
    assert "no longer where it was" in await result(ann, "read_mail", id=first["id"])
    dovecot.renumber()
    assert "no longer where it was" in await result(ann, "read_mail", id=first["id"])
    assert "not the id" in await result(ann, "read_mail", id="1:*")


async def test_a_long_email_comes_in_parts(dovecot, ann):
    dovecot.deliver(letter("Long", "A line of words.\n" * 1000 + "The end."))
    assert (await read(ann))["output"]["note"] == "This is part 1 of 2."
    assert (await read(ann, part=2))["output"]["text"].endswith("The end.")
    assert "from 1 to 2" in (await read(ann, part=3))["error"]


async def test_a_message_beyond_the_parser_costs_only_its_text(dovecot, ann):
    nested = b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(1500))
    dovecot.deliver(letter("Fine"), b"Subject: Nested\nDate: 31 Dec 9999 23:59 -2300\n" + nested)
    assert await subjects(ann) == ["Nested", "Fine"]
    assert "could not be read" in (await read(ann))["output"]["text"]


async def test_a_message_over_the_cap_gives_its_text_and_no_attachment(monkeypatch, dovecot, ann):
    monkeypatch.setattr(folders, "MESSAGE_BYTES", 2000)
    dovecot.deliver(letter("Large", "See this.", attachments=[("notes.txt", "text/plain", b"x" * 5000)]))
    assert (await read(ann))["output"]["text"] == "See this."
    assert "too large" in (await read(ann, attachment="notes.txt"))["error"]


async def test_a_server_may_send_only_so_much(monkeypatch, dovecot, ann):
    dovecot.deliver(letter("Large", "A line of words.\n" * 2000))
    monkeypatch.setattr(client, "MOST_BYTES", 20_000)
    assert "no proper answer" in await result(ann, "search_mail")


async def test_attachments_are_taken_in_as_uploads_are(dovecot, ann):
    attachments = [
        ("logo.png", "image/png", b"png"),
        ("trip.pdf", "application/pdf", pdf("Bring a raincoat")),
        ("fees.csv", "text/csv", b"term,fee\nspring,5\n"),
        ("fees.csv", "text/csv", b"term,fee\nspring,40\nsummer,2\n"),
    ]
    dovecot.deliver(letter("Trip", attachments=attachments))
    assert (await read(ann))["output"]["attachments"] == ["trip.pdf", "fees.csv", "fees_3.csv", "logo.png"]
    await read(ann, attachment="Trip.pdf")
    assert "📄 trip.pdf" in ann.text
    assert "raincoat" in await result(ann, "read_file", name="trip.pdf")
    await read(ann, attachment="fees_3.csv")
    assert "42" in await result(ann, "query_table", sql="select sum(fee) from fees_3")
    assert "cannot be stored" in (await read(ann, attachment="logo.png"))["error"]
    assert "It has: trip.pdf" in (await read(ann, attachment="other.pdf"))["error"]


async def test_an_attachment_replaces_a_file_only_after_a_tap(dovecot, ann):
    await ann.use(call("save_file", name="notes.txt", content="Mine"))
    dovecot.deliver(letter("Notes", attachments=[("notes.txt", "text/plain", b"Theirs")]))
    assert "Not done yet" in (await read(ann, attachment="notes.txt"))["output"]
    assert "Mine" in await result(ann, "read_file", name="notes.txt")
    await ann.tap("Confirm")
    assert "Theirs" in await result(ann, "read_file", name="notes.txt")


async def test_the_schools_dates_go_into_the_family_calendar_after_a_tap(dovecot, family):
    dates = ics(event("d1", ":20310501T090000Z", title="Sports day"))
    dovecot.deliver(letter("Dates", attachments=[("dates.ics", "text/calendar", dates)]))
    await family.me.say(f"/connect mail {dovecot.address} ann {PASSWORD}")
    await read(family.me, attachment="dates.ics", space="family")
    assert "Sports day" not in await result(family.partner, "list_calendar_events", **DAY)
    assert "👥 Family" in await family.me.tap("Confirm")
    assert "Sports day" in await result(family.partner, "list_calendar_events", **DAY)


async def test_neither_mail_nor_the_answer_to_it_is_remembered_or_shown_again(world, dovecot, ann):
    dovecot.deliver(letter("Sports day", "Bring zq-plimsolls."))
    world.gemini.will(call("search_mail", query="sports"), "They want zq-plimsolls.", "No.")
    await ann.say("What does the school want for sports day?")
    await ann.say("Anything else?")
    assert "Bring zq-plimsolls" not in world.gemini.asked[-1].text
    assert "zq-plimsolls" not in str(await world.db.rows(select(memories.c.text)))


async def test_a_mailbox_that_is_down_costs_only_its_own_mail(dovecot, ann):
    dovecot.deliver(letter("Here"))
    with Dovecot() as other:
        other.set_password("bo@example.org", PASSWORD)
        other.deliver(letter("There"), user="bo@example.org", arrived=on_day(1))
        await ann.say(f"/connect mail {other.address} bo@example.org {PASSWORD}")
        assert (await search(ann))["messages"][1]["mailbox"] == "bo@example.org"
    found = await search(ann)
    assert [message["subject"] for message in found["messages"]] == ["Here"]
    assert "bo@example.org: I get no proper answer" in found["not_searched"][0]
    assert ann.text == "Done."
