"""Zips, emails, scans, contacts, and a group's files that are replied to."""

import io
import zipfile
from email.message import EmailMessage

import pytest
from PIL import Image
from sqlalchemy import select

from memory.store.tables import memories
from tests.support.calendar import event, ics, titles
from tests.support.documents import zipped
from tests.support.gemini import call
from tests.support.world import FRIEND, GROUP, until
from tools.files.parsers.archives import MOST_FILES, unpack_zip
from tools.kit.errors import ToolError


async def names(person):
    return sorted(file["name"] for file in (await person.use(call("list_files")))["output"]["files"])


async def text_of(person, name, **more):
    return (await person.use(call("read_file", name=name, **more)))["output"]["text"]


async def test_each_file_of_a_zip_is_taken_in_or_named(me):
    contents = {
        "me@example.org.ics": ics(event("Dentist", ":20310304T090000Z")),
        "may/notes.txt": "one",
        "june/notes.txt": "two",
        "bad.docx": "not Word",
        "inner.zip": zipped({"deep.txt": "three"}),
        "__MACOSX/._notes.txt": "junk",
    }
    receipt = await me.upload("all.zip", zipped(contents), "application/zip")
    assert "bad.docx: I could not read that" in receipt
    assert "passed over: 1 (inner.zip)" in receipt
    assert await names(me) == ["notes.txt", "notes_2.txt"]
    assert await titles(me) == ["Dentist"]
    await me.tap("Undo 📄 notes_2")
    assert await names(me) == ["notes.txt"]


async def test_a_zip_with_nothing_to_read_is_explained(me):
    assert "no file in that zip" in await me.upload("a.zip", zipped({"a.exe": "x"}))
    assert "damaged" in await me.upload("a.zip", zipped({"a.txt": "x"})[:-30])


@pytest.mark.parametrize(
    "sizes", [[21 << 20], [14 << 20] * 3, [1] * (MOST_FILES + 1)], ids=["one large", "large together", "many"]
)
def test_a_zip_is_held_to_the_limits_by_what_it_unpacks_to(sizes):
    with pytest.raises(ToolError, match="From a zip I take"):
        unpack_zip(zipped({f"{number}.txt": bytes(size) for number, size in enumerate(sizes)}), {".txt"})


def test_a_zip_that_understates_a_size_is_not_unpacked():
    size = 1 << 20
    lying = zipped({"a.txt": bytes(size)}).replace(size.to_bytes(4, "little"), (9).to_bytes(4, "little"))
    with pytest.raises(zipfile.BadZipFile):
        unpack_zip(lying, {".txt"})


async def test_an_email_is_read_and_its_attachments_are_taken_in(me):
    email = EmailMessage()
    email["Subject"] = "Zimmer für Ann"
    email.set_content("<p>See you <b>soon</b></p>", subtype="html")
    email.add_attachment("night,price\n1,80\n", subtype="csv", filename="bill.csv")
    assert "Table bill." in await me.upload("booking.eml", email.as_bytes(), "message/rfc822")
    assert await text_of(me, "booking.eml") == "Subject: Zimmer für Ann\nAttached: bill.csv\n\nSee you soon"


async def test_a_search_in_a_scan_says_that_it_is_one_and_uses_what_was_read_in_it(world, me):
    scan = io.BytesIO()
    Image.new("L", (9, 9)).save(scan, "PDF")
    world.gemini.otherwise = "A lease."
    world.gemini.sight = "Notice is three months"
    await me.upload("lease.pdf", scan.getvalue(), "application/pdf")
    await until(lambda: world.db.row(select(memories).where(memories.c.kind == "passage")))
    text = await text_of(me, "lease.pdf", find="notice")
    assert "are a scan" in text
    assert "three months" in text


async def test_a_shared_contact_is_quoted_and_remembered(world, me):
    world.gemini.will("That is Ann.")
    card = "BEGIN:VCARD\nEMAIL:ann@example.org\nEND:VCARD"
    await me.say(contact={"first_name": "Ann", "last_name": "Okafor", "phone_number": "+15550100", "vcard": card})
    assert "Ann Okafor, +15550100" in world.gemini.asked[-1].text
    kept = await world.db.row(select(memories).where(memories.c.text.contains("ann@example.org")))
    assert kept.outside


async def test_a_question_in_reply_to_a_groups_file_brings_it_in_once_and_replaces_nothing(world, me):
    asker = world.person(chat=GROUP)
    poster = world.person(FRIEND, GROUP)
    world.gemini.otherwise = "Five."
    first, second = (
        poster.post(document=poster.file(content, file_name="costs.csv", mime_type="text/csv"))
        for content in (b"n\n5\n", b"n\n7\n")
    )
    assert "Table costs." in await asker.say("Total?", reply_to_message=first)
    assert await asker.say("And again?", reply_to_message=first) == "Five."
    assert "This is about the file costs.csv" in world.gemini.asked[-1].text
    assert await asker.say(" ", reply_to_message=first) == "Five."
    await asker.say("And this?", reply_to_message=second)
    assert await names(asker) == ["costs.csv", "costs_2.csv"]
