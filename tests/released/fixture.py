"""A release's fixture: its rows, the ways to load them, and the buttons that were in its chats."""

import gzip
import json
import re
import sqlite3
import time
import zipfile
from base64 import b64decode, urlsafe_b64decode
from contextlib import closing
from pathlib import Path

from sqlalchemy import LargeBinary, MetaData, func, select

from memory.store.migrate import upgrade
from tests.support.telegram import Shown

MANIFEST = "scrubjay-backup.json"
INSTANT = re.compile(r"(?<![\w.])\d{10}(?!\d)")  # the whole seconds of one, in a column or inside JSON
SIGNATURE = re.compile(r'"thought_?[sS]ignature":"([^"]+)"')
LONGEST_LIFE = 30 * 86400
# Nothing in these expires, and Undo refuses a row whose dates have changed.
TIMELESS = ("memories", "events", "files")


class Fixture:
    def __init__(self, revision):
        self.revision = revision
        self.folder = Path(__file__).with_name(revision)
        self._chats = json.loads((self.folder / "chats.json").read_text(encoding="utf-8"))
        self._shift = 0
        with zipfile.ZipFile(self.folder / "backup.zip") as archive:
            self._members = {name: archive.read(name).decode() for name in archive.namelist()}
        self._manifest = json.loads(self._members[MANIFEST])
        self.tables = list(self._manifest["rows"])

    def make_recent(self):
        """From here on, load it as if it had been made a few minutes ago, so that nothing has expired or is due."""
        self._shift = int(time.time()) - self._chats["began"] - 120

    def rows(self, table):
        return [json.loads(line) for line in self._lines(table).splitlines()]

    def write_file(self, path):
        """Write the SQLite file, as the release left it."""
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.decompress((self.folder / "scrubjay.db.gz").read_bytes()))
        if not self._shift:
            return
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.create_function("shifted", 1, self._shifted)
            for table in set(self.tables) - set(TIMELESS):
                changes = ", ".join(f'"{column}" = shifted("{column}")' for column in self.rows(table)[0])
                connection.execute(f"UPDATE {table} SET {changes}")

    def write_backup(self, path):
        if not self._shift:
            path.write_bytes((self.folder / "backup.zip").read_bytes())
            return
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(MANIFEST, self._members[MANIFEST])
            for table in self.tables:
                archive.writestr(f"{table}.jsonl", self._lines(table))

    def fill_postgres(self, connection):
        """Create the release's schema and rows, with every later migration still to run."""
        upgrade(connection, self.revision)
        schema = MetaData()
        schema.reflect(connection, only=self.tables)
        for table in schema.sorted_tables:
            for row in self.rows(table.name):
                connection.execute(table.insert().values(_stored(table, row)))
        for name, last in self._manifest["last_ids"].items():
            connection.execute(select(func.setval(func.pg_get_serial_sequence(name, "id"), last)))

    def fill_chats(self, telegram):
        """Put the old messages back, and go on from the ids that they used."""
        for message in self._chats["messages"]:
            keyboard = {"inline_keyboard": [[button] for button in message["buttons"]]}
            params = {"text": message["text"], "reply_markup": keyboard}
            telegram.shown.append(Shown(message["id"], message["chat"], "sendMessage", params))
        while next(telegram.ids) < self._chats["next_id"]:
            pass

    def accept_signatures(self, gemini):
        """Have the stand-in accept the stored signatures, as Gemini takes back what it signed earlier."""
        for row in self.rows("inbox"):
            for signature in SIGNATURE.findall(row["progress"] or ""):
                gemini._signed[urlsafe_b64decode(signature)] = "gemini-3.5-flash-lite"

    def _lines(self, table):
        lines = self._members[f"{table}.jsonl"]
        return lines if table in TIMELESS else self._shifted(lines)

    def _shifted(self, value):
        if isinstance(value, float):
            return float(self._shifted(str(value)))
        if isinstance(value, str):
            return INSTANT.sub(self._shifted_instant, value)
        return value

    def _shifted_instant(self, match):
        """Shift an instant of the fixture's own time. User ids, which have ten digits too, and far-off dates stay."""
        seconds = int(match[0])
        if 0 <= seconds - self._chats["began"] < LONGEST_LIFE:
            seconds += self._shift
        return str(seconds)


def _stored(table, row):
    """A backup's row as values to insert. A null is left out, since a JSON column would store it as JSON's own."""
    values = {name: value for name, value in row.items() if value is not None}
    for name in values:
        if isinstance(table.c[name].type, LargeBinary):
            values[name] = b64decode(values[name])
    return values
