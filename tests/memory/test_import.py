"""Importing files into memory."""

import json
from datetime import UTC, datetime

import pytest

from memory.importers.notes import BadImport
from memory.importers.reading import read_notes

TELEGRAM = {
    "name": "Family",
    "messages": [
        {"id": 1, "type": "service", "action": "create_group", "text": ""},
        {
            "id": 2,
            "type": "message",
            "date": "2026-03-01T11:00:00",
            "date_unixtime": "1772359200",
            "from": "Ana",
            "text": ["see ", {"type": "bold", "text": "this"}],
        },
    ],
}


def read(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_notes(path)


@pytest.mark.parametrize("export", [TELEGRAM, {"chats": {"list": [TELEGRAM]}}])
def test_telegrams_export_gives_speaker_time_and_plain_text(tmp_path, export):
    (note,) = read(tmp_path, "result.json", json.dumps(export, indent=1))
    assert note.id == 2
    assert note.speaker == "Ana"
    assert note.text == "see this"
    assert note.at == datetime(2026, 3, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_notes_are_paragraphs_under_their_headings(tmp_path, encoding):
    notes = read(tmp_path, "notes.md", "Café first\r\n\r\n# Car\r\nBlue\r\n\r\nDiesel\r\n".encode(encoding))
    assert [note.text for note in notes] == ["Café first", "Car: Blue", "Car: Diesel"]


@pytest.mark.parametrize("bad", ["{broken", '{"id": 1}', '{"text": "x", "at": "01/02/2024"}', "[1]", '{"text": null}'])
def test_a_bad_row_is_named_by_its_line(tmp_path, bad):
    with pytest.raises(BadImport, match="line 3 "):
        read(tmp_path, "rows.jsonl", f'{{"text": "fine"}}\n\n{bad}\n')


def test_an_encoding_is_never_guessed(tmp_path):
    assert read(tmp_path, "rows.jsonl", '{"text": "Rago 👨‍🎨 ✅"}')[0].text == "Rago 👨‍🎨 ✅"
    with pytest.raises(BadImport, match="line 2 is not UTF-8"):
        read(tmp_path, "notes.txt", "Fine\nCafé au lait".encode("cp1252"))


async def test_a_running_bot_recalls_an_import_which_never_doubles(world, me):
    world.gemini.otherwise = "All right."
    await me.say("Hello")
    rows = [{"id": f"n{number}", "text": f"shelf s{number} has jam"} for number in range(120)]
    (world.folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for added in (120, 0):
        imported = await world.cli("memory", "import", "--user", me.id, "rows.jsonl")
        assert f"Imported {added} of" in imported.stdout
    found = await world.cli("memory", "search", "--user", me.id, "--limit", 2, "--json", stdin="s42\n\ns7\n")
    first, _blank, last = map(json.loads, found.stdout.splitlines())
    assert first[0]["id"] == "n42"
    assert last[0]["id"] == "n7"
    assert len(first) == 2
    await me.say("what is on s99?")
    assert "shelf s99 has jam" in world.gemini.asked[-1].text
