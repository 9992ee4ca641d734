"""Ranking and the index, without a bot."""

import asyncio
import tempfile
import zlib
from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import URL, delete, select

from bot.config import StartError
from bot.embedding import make_embedder
from memory import vectors
from memory.embedders import EmbedderDown, LocalEmbedder
from memory.index import Indexes
from memory.periods import named_period
from memory.ranking import best_matches
from memory.recall import Memory
from memory.store.database import Database
from memory.store.scope import Viewer, visible
from memory.store.tables import memories, metadata
from memory.words import PASSAGE, passages, words

NOW = datetime(2026, 6, 12, 15, tzinfo=UTC)  # a Friday
ME = Viewer(1, 1)
sources = count(1)


class WordEmbedder:
    """Texts are close when they share words, and a pet is a dog."""

    floor = 0.3

    def __init__(self, name="words", size=256):
        self.name = name
        self.size = size
        self.queries = 0

    async def batch_size(self):
        return 100

    async def embed(self, texts, user, *, query=False):
        if query:
            self.queries += 1
        vectors = np.zeros((len(texts), self.size), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in words(text.replace("pet", "dog")):
                vector[zlib.crc32(word.encode()) % self.size] += 1
        return vectors


async def say(memory, db, text, answer="", at=NOW, viewer=ME):
    source = next(sources)
    async with db.transaction() as tx:
        await memory.keep_exchange(tx, viewer, source, at.timestamp(), "Ana", text, answer)
    return source


async def recalled(memory, text, **options):
    return [hit.text for hit in await memory.recall(ME, text, NOW, **options)]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("what did I buy?", "I bought a kettle"),
        ("Wie heißt die Katze?", "Unsere Katzen schlafen"),
        ("cumpleanos de mi hermana", "Mis hermanas cumplen en mayo"),
        ("où est la voiture ?", "Les voitures sont au garage"),
        ("как зовут кошку", "Моя кошка спит"),
        ("猫", "我的猫叫小白"),
        ("ラーメン", "昨日はラーメンを食べた"),
        ("แมว", "ฉันมีแมวสองตัว"),
    ],
)
def test_keywords_match_across_word_forms_and_without_spaces(query, text):
    assert best_matches(query, ["the weather is fine", text, "天气很好"], 3) == [1]


@pytest.mark.parametrize(
    ("question", "first", "days"),
    [
        ("what did I say last Tuesday?", "2026-06-09", 1),
        ("on Friday", "2026-06-05", 1),
        ("in March", "2026-03-01", 31),
        ("in July", "2025-07-01", 31),
        ("on the 3rd of May, 2023", "2023-05-03", 1),
        ("May 23, 2023", "2023-05-23", 1),
        ("October 2023", "2023-10-01", 31),
        ("2026-02-01", "2026-02-01", 1),
        ("in 2024", "2024-01-01", 366),
        ("last week", "2026-06-01", 7),
        ("last weekend", "2026-06-06", 2),
        ("the last 3 days", "2026-06-09", 4),
        ("two months ago", "2026-04-01", 30),
        ("day before yesterday", "2026-06-10", 1),
        ("vor drei Tagen", "2026-06-09", 1),
        ("am 3. März", "2026-03-03", 1),
        ("la semana pasada", "2026-06-01", 7),
        ("el 5 de marzo de 2025", "2025-03-05", 1),
        ("mardi dernier", "2026-06-09", 1),
        ("hier", "2026-06-11", 1),
        ("в марте", "2026-03-01", 31),
        ("на прошлой неделе", "2026-06-01", 7),
    ],
)
def test_a_question_names_its_days(question, first, days):
    start, end = named_period(" ".join(words(question)), NOW)
    assert start.date().isoformat() == first
    assert (end - start).days == days


@pytest.mark.parametrize("question", ["may I ask", "they march on", "31 February", "a few days ago", "room 2020"])
def test_other_words_name_no_days(question):
    assert named_period(" ".join(words(question)), NOW) is None


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "字" * 300, "x" * 90]), max_size=60).map("".join))
def test_passages_are_short_and_lose_nothing(text):
    pieces = passages(text)
    assert all(0 < len(piece) <= PASSAGE for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


async def test_recall_leaves_out_the_unrelated_and_what_the_history_holds(db):
    embedder = WordEmbedder()
    memory = Memory(db, embedder)
    held = [await say(memory, db, text) for text in ("my dog barks", "the boiler leaks")]
    await memory.embed_batch()
    assert await recalled(memory, "boiler", skip=held) == []
    assert not embedder.queries
    assert await recalled(memory, "pet") == ["my dog barks"]
    assert await recalled(memory, "capital of Peru") == []


async def test_a_follow_up_and_a_date_find_what_shares_no_word(db):
    memory = Memory(db, None)
    await say(memory, db, "Marta was born on the ninth", at=NOW - timedelta(90))
    await say(memory, db, "the roof is fixed", at=NOW - timedelta(3))
    await say(memory, db, "I always say the last word", at=NOW - timedelta(1))
    assert await recalled(memory, "and her birthday?", earlier="Who is Marta?") == ["Marta was born on the ninth"]
    assert (await recalled(memory, "what did I say last Tuesday?"))[0] == "the roof is fixed"
    assert await recalled(memory, "what happened in March?") == ["Marta was born on the ninth"]


async def test_facts_are_ranked_once_they_no_longer_fit(db):
    memory = Memory(db, None)
    for number in range(200):
        async with db.transaction() as tx:
            await tx.insert(memories, scope=1, author=1, kind="fact", text=f"Drawer d{number} holds socks", at=0)
        if number == 20:
            assert len(await recalled(memory, "hello")) == 21
    assert await recalled(memory, "hello") == []
    assert (await recalled(memory, "what is in drawer d7?"))[0] == "Drawer d7 holds socks"


async def test_a_new_embedder_never_meets_the_old_vectors(db):
    old = Memory(db, WordEmbedder())
    await say(old, db, "my dog barks")
    await old.embed_batch()
    new = Memory(db, WordEmbedder("other", 64))
    assert await recalled(new, "pet") == []
    assert await recalled(new, "dog") == ["my dog barks"]
    assert await new.embed_batch() == 1
    assert await recalled(new, "pet") == ["my dog barks"]


async def test_new_rows_and_other_processes_writes_do_not_rebuild_the_index(db, monkeypatch):
    memory = Memory(db, WordEmbedder())
    await say(memory, db, "first note")
    await recalled(memory, "note")
    monkeypatch.setattr(memory.indexes.cache["scope", 1], "clear", lambda: pytest.fail("it was rebuilt"))
    await say(memory, db, "second note")
    await db.execute(memories.insert().values(scope=1, author=1, kind="said", text="third note", at=0))
    db.tell_all()
    assert len(await recalled(memory, "note")) == 3


async def test_the_cache_keeps_to_its_limit_with_a_thousand_users(db):
    row = {"kind": "said", "text": "a note", "at": 0, "embedder": "e", "vector": bytes(768)}
    await db.execute(memories.insert(), [row | {"scope": user, "author": user} for user in range(1, 1001)] * 3)
    memory = Memory(db, None)
    memory.indexes = Indexes(db, "e", limit=200_000)
    for user in range(1, 1001):
        assert len(await memory.search(Viewer(user, user), "note", NOW, 9)) == 3
    assert 100_000 < sum(index.size for index in memory.indexes.cache.values()) <= 200_000


async def test_vectors_keep_to_their_limit_and_only_those_that_are_missing_are_read(db, monkeypatch):
    monkeypatch.setattr(vectors, "BLOCK", 2)
    memory = Memory(db, WordEmbedder())
    users = [Viewer(user, user) for user in range(1, 21)]
    memory.vectors = vectors.VectorCache(db, limit=10_000)
    for viewer in users:
        for text in ("tea", "rain", f"dog {viewer.user}"):
            await say(memory, db, text, viewer=viewer)
    await memory.embed_batch()
    found = await asyncio.gather(*(memory.search(viewer, "pet", NOW, 1) for viewer in users * 2))
    assert [hits[0].text for hits in found] == [f"dog {viewer.user}" for viewer in users * 2]
    assert 0 < sum(map(vectors.size_of, memory.vectors.cache.values())) <= 10_000

    await memory.search(users[0], "pet", NOW, 1)
    full, _part = memory.vectors.cache["scope", 1].values()
    await say(memory, db, "my dog barks")
    await memory.embed_batch()
    assert len(await memory.search(users[0], "pet", NOW, 9)) == 2
    assert next(iter(memory.vectors.cache["scope", 1].values())) is full


async def with_many_blocks(db, monkeypatch):
    """A memory of 30 blocks, which has been searched once."""
    monkeypatch.setattr(vectors, "BLOCK", 2)
    memory = Memory(db, WordEmbedder())
    for number in range(59):
        await say(memory, db, f"rain {number}")
    await say(memory, db, "my dog barks")
    await memory.embed_batch()
    await memory.search(ME, "pet", NOW, 1)
    return memory


def open_files(monkeypatch):
    """The temporary files that are made from now on."""
    made = []
    make = tempfile.TemporaryFile

    def note(**options):
        made.append(make(**options))
        return made[-1]

    monkeypatch.setattr(tempfile, "TemporaryFile", note)
    return made


async def test_vectors_beyond_the_first_few_are_searched_in_a_file_that_forgetting_wipes(db, monkeypatch):
    files = open_files(monkeypatch)
    memory = await with_many_blocks(db, monkeypatch)
    assert [hit.text for hit in await memory.search(ME, "pet", NOW, 1)] == ["my dog barks"]
    (file,) = files
    file.seek(0)
    assert any(file.read())
    db.tell(memories, None, None)
    file.seek(0)
    assert not any(file.read())
    assert [hit.text for hit in await memory.search(ME, "pet", NOW, 1)] == ["my dog barks"]
    assert file.seek(0, 2) == (30 - vectors.BLOCKS_IN_MEMORY) * 2 * 256


async def test_vectors_stay_in_memory_where_no_file_can_be_made(db, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    memory = await with_many_blocks(db, monkeypatch)
    assert [hit.text for hit in await memory.search(ME, "pet", NOW, 1)] == ["my dog barks"]


async def test_a_viewers_spaces_do_not_push_each_other_out_of_the_cache(db):
    memory = Memory(db, WordEmbedder())
    memory.indexes = Indexes(db, "words", limit=1)
    memory.vectors = vectors.VectorCache(db, limit=1)
    for scope in (1, -1, -2):
        await say(memory, db, "my dog barks", viewer=Viewer(1, scope))
    await memory.embed_batch()
    assert len(await memory.search(Viewer(1, 1, frozenset({-1, -2})), "pet", NOW, 9)) == 3
    assert len(memory.vectors.cache) == 3
    assert len(memory.indexes.cache) == 4


async def test_an_episode_has_only_its_own_spaces_rows_as_neighbours(db):
    memory = Memory(db, None)
    await say(memory, db, "Which plumber did we use?", viewer=Viewer(2, -1))
    await say(memory, db, "A private thought in between")
    await say(memory, db, "Brightwater, from the high street", viewer=Viewer(1, -1))
    await say(memory, db, "Who could fix a tap, a plumber?")
    found = await memory.search(Viewer(1, 1, frozenset({-1})), "plumber", NOW, 9)
    assert "Brightwater, from the high street" in [hit.text for hit in found]
    assert "A private thought in between" not in [hit.text for hit in found]


VIEWERS = st.sampled_from([Viewer(1, 1), Viewer(2, 2), Viewer(1, -1), Viewer(2, -1), Viewer(2, -2)])
KINDS_OF_STEP = ["say", "search", "delete", "embed", "unannounced", "join", "leave"]
STEPS = st.tuples(st.sampled_from(KINDS_OF_STEP), VIEWERS)


@settings(max_examples=30)
@given(st.lists(STEPS, min_size=8, max_size=25))
def test_no_sequence_of_steps_lets_one_scope_see_anothers_rows(steps):
    async def run(db):
        async with db.engine.begin() as connection:
            await connection.run_sync(metadata.create_all, [memories])
        memory = Memory(db, WordEmbedder())
        stored = {}  # The scopes that may see each text.
        groups_of = {1: set(), 2: set()}
        last_searches = [("search", viewer) for _step, viewer in steps[:4]]
        for number, (step, viewer) in enumerate(steps + last_searches):
            viewer = viewer._replace(groups=frozenset(groups_of[viewer.user]))
            if step == "join" and not viewer.private:
                groups_of[viewer.user].add(viewer.scope)
            elif step == "leave":
                groups_of[viewer.user].discard(viewer.scope)
            elif step == "say":
                await say(memory, db, f"note s{number}", f"note a{number}", viewer=viewer)
                stored[f"note s{number}"] = {viewer.scope, viewer.user}
                stored[f"note a{number}"] = {viewer.scope}
            elif step == "unannounced":
                row = {"scope": viewer.scope, "author": viewer.user, "kind": "fact", "text": f"note f{number}", "at": 0}
                await db.execute(memories.insert().values(row))
                stored[row["text"]] = {viewer.scope, viewer.user}
                db.tell_all()
            elif step == "delete":
                row = await db.row(select(memories).where(visible(memories, viewer)))
                if not row:
                    continue
                async with db.transaction() as tx:
                    await tx.execute(delete(memories).where(memories.c.id == row.id))
                    tx.changed(memories, row, None)
                del stored[row.text]
            elif step == "embed":
                await memory.embed_batch()
            elif step == "search":
                seen = {viewer.scope, *viewer.groups} if viewer.private else {viewer.scope}
                allowed = {text for text, scopes in stored.items() if seen & scopes}
                assert {hit.text for hit in await memory.search(viewer, "note", NOW, 99)} == allowed
                assert {hit.text for hit in await memory.recall(viewer, "note", NOW)} <= allowed

    async def with_database(folder):
        db = Database(URL.create("sqlite+aiosqlite", database=f"{folder}/test.db"), is_worker=True)
        try:
            await run(db)
        finally:
            await db.aclose()

    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(with_database(folder))


async def test_the_local_embedder_finds_by_meaning(world, db):
    world.env["EMBEDDER"] = "local"
    memory = Memory(db, make_embedder(world.settings, None, None))
    for days, text in enumerate(("I play the violin", "The invoice is overdue", "We adopted a puppy")):
        await say(memory, db, text, at=NOW - timedelta(days))
    await memory.embed_batch()
    assert await recalled(memory, "which musical instrument?") == ["I play the violin"]


async def test_a_local_model_that_cannot_be_had_is_an_embedder_that_is_down(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(EmbedderDown, match="LOCAL_EMBEDDING_MODEL"):
        await LocalEmbedder("Xenova/all-MiniLM-L6-v2", tmp_path / "file" / "folder").prepare()


async def test_a_missing_extra_is_named(world, monkeypatch, caplog):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert make_embedder(world.settings, None, None) is None
    assert "pip install '.[local]'" in caplog.text
    world.env["EMBEDDER"] = "local"
    with pytest.raises(StartError, match="pip install"):
        make_embedder(world.settings, None, None)
