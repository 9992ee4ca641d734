"""Importing what ChatGPT, Claude and WhatsApp export, from the command line and from the chat."""

import json
from datetime import UTC, datetime

import pytest
from sqlalchemy import delete, insert, select

from memory.importers.notes import BadImport
from memory.importers.reading import read_notes
from memory.store.tables import memories
from memory.store.tables.subjects.files import unread_files
from tests.support.documents import zipped
from tests.support.world import until

MARCH = datetime(2024, 3, 14, 8, 15, tzinfo=UTC)
CHAT = "14/03/2024, 09:15 - Ann: The plumber is Okafor\n15/03/2024, 18:02 - Bo: He comes on Friday\n"


def node(parent, role, text, **more):
    message = {"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}}
    return {"parent": parent, "message": message | more}


CHATGPT = [
    {
        "create_time": MARCH.timestamp(),
        "current_node": "e",
        "mapping": {
            "e": node("d", "assistant", "The Adler\ue200cite\ue202turn0\ue201 is central"),
            "root": {"parent": None, "message": None},
            "a": node("root", "system", "Be brief"),
            "b": node("a", "user", "Which hotel \ud83d"),
            "tried": node("b", "assistant", "The Krone"),
            "c": node("b", "assistant", "search('hotel')", recipient="web"),
            "d": node("c", "tool", "Ten hotels"),
        },
    }
]
CLAUDE = [
    {
        "chat_messages": [
            {"sender": "human", "text": "Which hotel ?", "created_at": "2024-03-14T08:15:00Z"},
            {
                "sender": "assistant",
                "text": "Let me think. The Adler is central",
                "content": [
                    {"type": "thinking", "thinking": "Let me think."},
                    {"type": "text", "text": "The Adler is central"},
                ],
                "created_at": "2024-03-14T08:15:00.000000+00:00",
            },
        ]
    }
]


def read(tmp_path, name, content, day_first=None):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [note for note in read_notes(path, day_first) if note.text]


async def remembered(world):
    return await world.db.rows(select(memories).where(memories.c.digest != "").order_by(memories.c.id))


@pytest.mark.parametrize(("app", "export"), [("ChatGPT", CHATGPT), ("Claude", CLAUDE)])
@pytest.mark.parametrize("name", ["conversations.json", "export.zip"])
def test_an_assistants_export_gives_what_the_app_showed(tmp_path, app, export, name):
    text = json.dumps(export, indent=1)
    notes = read(tmp_path, name, zipped({"conversations.json": text}) if name == "export.zip" else text)
    assert [(note.speaker, note.text) for note in notes] == [("User", "Which hotel ?"), (app, "The Adler is central")]
    assert {(note.at, note.outside) for note in notes} == {(MARCH, True)}


@pytest.mark.parametrize("text", [json.dumps(CLAUDE)[:-1], json.dumps([*CLAUDE, {"chat_messages": [1]}])])
def test_a_damaged_export_is_refused(tmp_path, text):
    with pytest.raises(BadImport, match=r"not JSON|conversation 2"):
        read(tmp_path, "conversations.json", text)


@pytest.mark.parametrize(
    "stamp",
    [
        "14/03/2024, 21:15 - ",
        "3/14/24, 9:15\u202fPM - ",
        "14/3/24 9:15 p. m. - ",
        "14.03.24, 21:15 - ",
        "2024-03-14 21:15 - ",
        "[14.03.24, 21:15:00] ",
        "\u200e[3/14/24, 9:15:00 PM] ",
    ],
)
def test_whatsapps_export_gives_speakers_and_times_from_any_phone(tmp_path, stamp):
    bodies = ["Ann joined", "Ann: Note: two\r\nlines", "Ann: <Media omitted>", "Bo: \u200eimage omitted"]
    (note,) = read(tmp_path, "chat.txt", "".join(f"{stamp}{body}\r\n" for body in bodies))
    assert (note.speaker, note.text, str(note.at)) == ("Ann", "Note: two\nlines", "2024-03-14 21:15:00")


@pytest.mark.parametrize("chat", [CHAT.replace("\n", "\r"), CHAT.replace("\n1", "\n 1"), CHAT.replace(", ", " ,  ")])
async def test_other_line_ends_and_stray_spaces_do_not_join_messages(world, me, chat):
    await me.upload("chat.txt", chat.encode())
    assert [(row.speaker, row.text) for row in await remembered(world)] == [
        ("Ann", "The plumber is Okafor"),
        ("Bo", "He comes on Friday"),
    ]


def test_the_order_of_day_and_month_is_taken_from_the_chats_course_or_asked_for(tmp_path):
    assert read(tmp_path, "a.txt", "5/1/24, 09:15 - A: x\n2/3/24, 09:15 - B: y")[0].at.month == 1
    with pytest.raises(BadImport, match="--day-first"):
        read(tmp_path, "a.txt", "5/1/24, 09:15 - A: x")
    assert read(tmp_path, "a.txt", "5/1/24, 09:15 - A: x", day_first=False)[0].at.month == 5


@pytest.mark.parametrize("text", ["14/03/2024 09:15 - woke up late", "[2024-03-14 09:15:00] app.ERROR: failed"])
def test_a_diary_or_a_log_is_no_chat(tmp_path, text):
    assert [note.text for note in read(tmp_path, "a.txt", text)] == [text]


async def test_an_export_sent_to_the_bot_is_remembered_as_outside_text_until_undo(world, me):
    receipt = await me.upload("WhatsApp Chat.zip", zipped({"_chat.txt": CHAT}))
    assert receipt.startswith("📄 WhatsApp Ann, Bo 2024-03-14.txt\n🧠 Messages from WhatsApp to remember: 2 (")
    first, _second = await remembered(world)
    assert (first.speaker, first.at, first.outside, first.unstudied) == ("Ann", MARCH.timestamp(), True, False)
    await me.tap("Undo")
    assert not await remembered(world)


async def test_exports_with_one_name_do_not_replace_each_other_and_none_doubles(world, me):
    account = {"chat.html": "<p>The same again</p>", "user.json": "{}"}
    for export in (CHATGPT, CLAUDE, CHATGPT):
        receipt = await me.upload("export.zip", zipped({"conversations.json": json.dumps(export), **account}))
        assert receipt.count("📄") == 1
    assert [row.speaker for row in await remembered(world) if "Adler" in row.text] == ["ChatGPT", "Claude"]


async def test_a_long_import_shows_progress_and_is_finished_after_a_kill(world, me):
    chat = "".join(f"14/03/2024, 09:15 - Ann: shelf s{number} has jam\n" for number in range(700))
    assert "Remembering messages: 500 of 700" in await me.upload("jam.txt", chat.encode())
    rows = await remembered(world)
    await world.stop()
    await world.db.execute(delete(memories).where(memories.c.id > rows[499].id))
    await world.db.execute(insert(unread_files).values(scope=me.id, author=me.id, file=rows[0].origin_id, read_after=0))
    await world.start()

    async def is_read():
        return not await world.db.rows(select(unread_files))

    await until(is_read)
    assert len(await remembered(world)) == 700


async def test_the_bot_asks_for_the_order_of_day_and_month(world, me):
    assert "Has 5/1/24 the day" in await me.upload("a.txt", b"5/1/24, 09:15 - Ann: The plumber is Okafor")
    assert not await remembered(world)
    await me.tap("Month first")
    (row,) = await until(lambda: remembered(world))
    assert datetime.fromtimestamp(row.at, UTC).month == 5


async def test_a_damaged_export_sent_to_the_bot_is_kept_as_a_file(me):
    assert "only as a file" in await me.upload("conversations.json", json.dumps(CLAUDE)[:-9].encode())
