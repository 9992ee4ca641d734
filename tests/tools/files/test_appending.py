import pytest

from tests.support.gemini import call, calls


def append(content, name="ideas.md"):
    return call("save_file", name=name, content=content, append=True)


async def lines_in(person):
    response = await person.use(call("read_file", name="ideas.md"))
    return response["output"]["text"].splitlines()


async def test_the_lines_of_one_step_are_all_added_and_no_file_is_sent(me):
    await me.use(calls(append("a pond"), append("a shed"), append("a swing", "Ideas.md")))
    assert "➕ a shed" in me.text
    assert not any(message.file for message in me.messages)
    assert sorted(await lines_in(me)) == ["a pond", "a shed", "a swing"]


async def test_undo_takes_the_lines_off_again(me):
    await me.use(append("a pond"))
    await me.use(append("a shed"))
    await me.tap("Undo")
    assert await lines_in(me) == ["a pond"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_an_upload_keeps_its_words(me, encoding):
    await me.upload("ideas.md", "un étang".encode(encoding))
    await me.use(append("a shed"))
    assert await lines_in(me) == ["un étang", "a shed"]


async def test_a_row_that_is_added_to_a_table_can_be_queried(me):
    await me.use(call("save_file", name="sales.csv", content="month,amount\nMay,3"))
    await me.use(append("June,4", "sales.csv"))
    response = await me.use(call("query_table", sql="select sum(amount) from sales"))
    assert response["output"]["rows"] == [[7]]


@pytest.mark.parametrize("step", [append(" "), append("x", "scan.pdf")])
async def test_what_cannot_be_added_is_refused(me, step):
    assert "error" in await me.use(step)
