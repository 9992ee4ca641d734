"""Large files: stored in parts, and read within a child's memory."""

import io
import os
import sqlite3

import pypdf
import pytest
from sqlalchemy import delete, func, insert, select

from memory.store.tables import memories, receipts
from memory.store.tables.subjects.files import file_bundles, file_parts, files, unread_files
from tests.support.documents import pdf
from tests.support.gemini import call
from tests.support.world import FRIEND, GROUP, until
from tools.files import bundle_store
from tools.files.parsers.documents import read_part
from tools.files.parsers.examining import examine
from tools.files.parsers.reading import Reading
from tools.files.parsers.scratch import attached_file
from tools.files.parsers.sql import TableDatabase, run_query
from tools.kit.child_process import HALF_MEGABYTES, in_child
from tools.kit.errors import ToolError


def large_log(word):
    return f"{word}\n".encode() * 100_000


def large_table():
    return "\n".join(["n,code", *(f"{number},x{os.urandom(100).hex()}" for number in range(4000))]).encode()


async def sent_back(person, name):
    await person.use(call("open_attachment", name=name, send=True))
    return person.messages[0].file


async def count_of(world, table):
    return await world.db.value(select(func.count()).select_from(table))


async def test_a_large_file_comes_back_whole_after_each_undo(me):
    await me.upload("a.log", large_log("first"))
    assert "in place of" not in await me.upload("a.log", large_log("first"))
    assert "in place of" in await me.upload("a.log", large_log("other"))
    replacing = me.button("Undo")
    await me.use(call("delete_file", name="a.log"))
    await me.tap("Undo")
    assert await sent_back(me, "a.log") == large_log("other")
    me.press(*replacing)
    await me.answer()
    assert await sent_back(me, "a.log") == large_log("first")


async def test_a_large_table_is_corrected_and_that_is_undone(world, me):
    count = call("query_table", sql="select count(*) from a")
    await me.upload("a.csv", large_table())
    await me.tap("is no header")
    assert (await me.use(count))["output"]["rows"] == [[4001]]
    await me.tap("Undo")
    assert (await me.use(count))["output"]["rows"] == [[4000]]
    assert await count_of(world, file_bundles) == 2


async def test_a_deleted_files_parts_go_with_its_receipt(world, me):
    await me.upload("a.log", large_log("first"))
    await me.use(call("delete_file", name="a.log"))
    async with world.db.transaction() as tx:
        await tx.execute(delete(receipts))
        await bundle_store.drop_unused(tx)
    assert await count_of(world, file_parts) == 0


async def test_earlier_large_versions_cannot_grow_past_the_quota(world, me):
    await world.start(FILE_QUOTA_MB="1")
    for version in range(6):
        await me.upload("a.log", large_log(f"take{version}"))
    assert await count_of(world, file_bundles) == 3  # The file, its Undo, and the Undo before that.


async def test_erase_takes_a_members_large_files_and_leaves_anothers(world, me, friend):
    theirs = world.person(FRIEND, GROUP)
    await world.person(chat=GROUP).upload("a.log", large_log("first"))
    await theirs.upload("a.log", large_log("first"))
    await friend.upload("b.log", large_log("older"))
    await friend.upload("b.log", large_log("newer"))
    await friend.say("/erase")
    await friend.tap("Erase")
    assert await count_of(world, file_bundles) == 1
    assert await sent_back(world.person(chat=GROUP), "a.log") == large_log("first")


async def test_a_large_file_that_an_earlier_release_stored_whole_is_read_and_replaced(world, me):
    owner = {"scope": me.id, "author": me.id}
    await world.db.execute(insert(files).values(**owner, name="a.log", tables={}, content=large_log("first")))
    await me.upload("a.log", large_log("other"))
    await me.tap("Undo")
    assert await sent_back(me, "a.log") == large_log("first")


async def test_a_long_note_keeps_its_passages_when_a_line_is_added(world, me):
    async def is_remembered():
        return not await count_of(world, unread_files)

    passages = select(*memories.c["id", "text"]).where(memories.c.origin == "a.md").order_by(memories.c.id)
    await me.use(call("save_file", name="a.md", content="The pond needs digging. " * 1000))
    await until(is_remembered)
    before = await world.db.rows(passages)
    await me.use(call("save_file", name="a.md", content="The shed is green.", append=True))
    *kept, added = await world.db.rows(passages)
    assert kept == before
    assert added.text == "The shed is green."


async def test_a_text_with_an_emoji_is_searched_in_little_more_than_its_size():
    content = "😀\n".encode() + b"a line of words\n" * 500_000 + b"needle"
    part = await in_child(read_part, "a.txt", content, 1, "needle", seconds=60, megabytes=HALF_MEGABYTES)
    assert part["text"].endswith("needle")


async def test_rows_that_all_look_like_totals_are_not_held():
    content = b"what,a,b,c\n" + b"x,1.5,20,300\nTotal,1.5,20,300\n" * 30_000
    examined = await in_child(examine, "a.csv", content, Reading(), seconds=60, megabytes=HALF_MEGABYTES)
    assert examined.loaded.tables[0].height == 30_000


async def test_a_sort_larger_than_a_childs_memory_is_answered():
    image = examine("a.csv", large_table(), Reading()).loaded.image
    sql = "select count(*) from (select a.code || b.n as x from t a, t b where b.n < 60 group by x)"
    result = await in_child(run_query, [TableDatabase(image, ["t"])], sql, megabytes=HALF_MEGABYTES)
    assert result["rows"] == [[240_000]]


async def test_a_query_that_outgrows_its_memory_is_told_so():
    values = ", ".join(f"printf('%.900000c', {number})" for number in range(100))
    with pytest.raises(ToolError, match="more room than a query gets"):
        await in_child(run_query, [], f"select {values}", megabytes=HALF_MEGABYTES)


def test_a_tables_file_has_no_name_while_it_is_in_use():
    with attached_file(sqlite3.connect(":memory:"), "a") as file:
        assert os.fstat(file.fileno()).st_nlink == 0


@pytest.mark.parametrize("stroke", [b"\n10.5 20.5 m 30.5 40.5 l S", b"\nq 1 0 0 1 5 5 cm 0 0 m 9 9 l S Q"])
async def test_the_text_of_a_page_with_a_great_many_strokes_is_read(stroke):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf("The harbour")))
    drawing = writer.pages[0].get_contents()
    drawing.set_data(drawing.get_data() + stroke * 100_000)
    writer.pages[0].replace_contents(drawing)
    file = io.BytesIO()
    writer.write(file)
    part = await in_child(read_part, "a.pdf", file.getvalue(), 1, "", seconds=60, megabytes=HALF_MEGABYTES)
    assert part["text"] == "The harbour"
