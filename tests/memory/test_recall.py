"""What a turn recalls: the room that a message gets, filler, and repeats."""

from datetime import UTC, timedelta

import pytest
from sqlalchemy import select

from bot.agent.recalled import recalled as entries_of
from memory.hits import Hit
from memory.importers.notes import Note
from memory.importing import add_notes
from memory.recall import Memory
from memory.repeats import without_repeats
from memory.store.tables import memories
from tests.memory.test_search import ME, NOW, WordEmbedder, recalled, say

NINE_WORDINGS = [
    "I like window seats",
    "Window seats, I like",
    "I do like window seats",
    "I really like window seats!",
    "So I like window seats",
    "i like the window seats, ok",
    "I like my window seats",
    "The user likes window seats.",
    "Well, I just like window seats",
]


async def store(db, text, kind="said", at=NOW, speaker="Ana"):
    async with db.transaction() as tx:
        await tx.insert(memories, scope=1, author=1, kind=kind, text=text, speaker=speaker, at=at.timestamp())


async def stored_texts(db):
    return [row.text for row in await db.rows(select(memories.c.text).order_by(memories.c.id))]


async def characters(memory, text, **options):
    return len("\n".join(entries_of(await memory.recall(ME, text, NOW, **options), UTC)))


def facts(*texts):
    return [Hit(number, "fact", text, "Ana", number) for number, text in enumerate(texts, 1)]


@pytest.fixture
async def diary(db):
    """A memory of 300 rows over 30 days, which every message of the tests below matches."""
    subjects = "restaurant, restaurante, ресторан, timer, таймер, weather, Wetter, tiempo, météo, share, 17"
    row = {"scope": 1, "author": 1, "kind": "said", "speaker": "Ana"}
    for day in range(30):
        at = (NOW - timedelta(day + 1)).timestamp()
        rows = [row | {"text": f"With Marta, d{day}n{number}: {subjects}", "at": at} for number in range(10)]
        await db.execute(memories.insert(), rows)
    return Memory(db, None)


@pytest.mark.parametrize(
    "question",
    [
        "Which restaurant did I like?",
        "which restaurant did i like",
        "can you tell me about the restaurant we went to",
        "What does Ana do for a living?",
        "Where does Marta work?",
        "what did I say about the weather",
        "in welchem Restaurant waren wir",
        "wie hieß das restaurant",
        "que dije del restaurante",
        "c'était quoi le restaurant que j'ai aimé",
        "в какой ресторан мы ходили",
    ],
)
async def test_a_question_about_the_past_fills_the_room(diary, question):
    assert 8000 < await characters(diary, question) < 8800


@pytest.mark.parametrize(
    "errand",
    [
        "Set a timer for 12 minutes",
        "Can you set a timer for my eggs?",
        "What is 17% of 900?",
        "How is Nokia's share doing?",
        "what's the weather",
        "book the restaurant I liked",
        "the restaurant is nice when we sit outside",
        "Wie wird das Wetter?",
        "¿Qué tiempo hace?",
        "quelle est la météo",
        "Поставь таймер на десять минут",
    ],
)
async def test_an_errand_gets_only_its_best_few_rows(diary, errand):
    assert 0 < await characters(diary, errand) <= 900


@pytest.mark.parametrize(
    ("earlier", "fills_room"), [("Which restaurant did I like?", True), ("What's the weather?", False)]
)
async def test_a_follow_up_gets_the_room_of_the_question_before(diary, earlier, fills_room):
    assert (await characters(diary, "and in Porto?", earlier=earlier) > 8000) is fills_room


async def test_facts_share_the_room_and_go_into_every_turn(diary, db):
    for number in range(40):
        await store(db, f"Drawer d{number} holds the socks and the scarves", "fact")
    for message in ("thanks", "set a timer", "which restaurant did I like?"):
        assert sum("Drawer" in text for text in await recalled(diary, message)) == 40
        assert await characters(diary, message) < 8800


async def test_a_question_about_the_past_gets_the_talk_around_a_match(db):
    memory = Memory(db, None)
    await say(memory, db, "the boiler leaks", at=NOW - timedelta(9))
    story = ["back from the vet", "such a morning", "waited for ages", "anyway", "its a sprained paw"]
    for fragment in story:
        await say(memory, db, fragment)
    assert set(await recalled(memory, "what did the vet tell me")) == set(story)


@pytest.mark.parametrize("message", ["thanks", "Ok!", "yes please", "danke", "gracias", "d'accord", "спасибо", "👍"])
async def test_a_message_with_no_subject_is_not_embedded(db, message):
    embedder = WordEmbedder()
    memory = Memory(db, embedder)
    await say(memory, db, "my dog barks, thanks to the postman")
    await memory.embed_batch()
    assert await recalled(memory, message, earlier="my dog") == []
    assert embedder.queries == 0


@pytest.mark.parametrize(
    "answer", ["Added.", "Noted.", "All right.", "OK, done!", "Erledigt.", "C'est noté.", "Готово"]
)
async def test_filler_is_not_stored(db, answer):
    memory = Memory(db, None)
    await say(memory, db, "can you add milk?", answer)
    await say(memory, db, "thank you so much", "You're welcome!")
    assert await stored_texts(db) == ["can you add milk?"]


@pytest.mark.parametrize("text", ["Biscuit!", "4471", "yes", "No.", "Added milk.", "Not done"])
async def test_a_short_text_with_content_is_stored(db, text):
    await say(Memory(db, None), db, text, text)
    assert await stored_texts(db) == [text, text]


async def test_a_persons_ok_is_kept_only_as_the_answer_to_a_question(db):
    memory = Memory(db, None)
    await say(memory, db, "ok", "Shall we say Lisbon?")
    await say(memory, db, "sure", "Lisbon it is.")
    await say(memory, db, "great")
    assert await stored_texts(db) == ["Shall we say Lisbon?", "sure", "Lisbon it is."]
    assert "sure" in await recalled(memory, "did I agree to Lisbon?")


async def test_an_import_leaves_out_filler(db):
    notes = [Note(text=text) for text in ("hi", "Dinner at eight?", "ok", "Great, thanks!")]
    async for _progress in add_notes(db, 1, notes, UTC, 0):
        pass
    assert await stored_texts(db) == ["Dinner at eight?", "ok"]


async def test_filler_that_an_earlier_release_stored_is_not_recalled(db):
    await store(db, "can you note that the parcel came?")
    await store(db, "Noted.", "answer")
    await store(db, "thanks")
    memory = Memory(db, None)
    assert await recalled(memory, "have you noted my parcel?") == ["can you note that the parcel came?"]
    assert len(await memory.search(ME, "noted", NOW, 9)) == 1


async def test_one_fact_in_nine_wordings_is_recalled_once_as_the_newest(db):
    for wording in NINE_WORDINGS:
        await store(db, wording, "fact")
    assert await recalled(Memory(db, None), "which seat?") == NINE_WORDINGS[-1:]


@pytest.mark.parametrize(
    "texts",
    [
        ("Child A has size 31", "Child B has size 31", "Child has size 31"),
        ("Daniel is allergic", "Daniela is allergic"),
        ("The dose is 1.5 mg", "The dose is 15 mg", "The dose is 5.1 mg"),
        ("My blood type is A+", "My blood type is A-"),
        ("I eat fish", "I do not eat fish", "I don't eat fish", "I never eat fish"),
        ("Я ем рыбу", "Я не ем рыбу"),
        ("Ana owes Ben", "Ben owes Ana"),
        ("the dog bit the postman", "the postman bit the dog"),
        ("I prefer tea to coffee", "I prefer coffee to tea"),
        ("I gave Ana Ben's key", "I gave Ben Ana's key"),
        ("Der Hund beißt den Mann", "Den Hund beißt der Mann"),
        ("Ben has my key", "Ben has a key", "Ben has his key"),
        ("Ben is a teacher", "Ben was a teacher"),
    ],
)
def test_facts_that_differ_all_stay(texts):
    assert without_repeats(facts(*texts), UTC) == facts(*texts)


@pytest.mark.parametrize("difference", [{"speaker": "Ben"}, {"author": 2}, {"scope": -1}])
def test_the_same_words_of_another_speaker_or_space_stay(difference):
    hits = facts("I eat fish", "I eat fish")
    vars(hits[1]).update(difference)
    assert without_repeats(hits, UTC) == hits


def test_an_episode_repeats_only_one_of_its_own_day():
    hits = [Hit(hour, "said", "I went for a run", "Ana", hour * 3600) for hour in (1, 2, 30)]
    assert without_repeats(hits, UTC) == hits[1:]


@pytest.mark.parametrize(
    "message",
    [
        "Set a timer for 12 minutes",
        "Put dog food and eggs on the shopping list",
        "What is 17% of 2,340?",
        "Remind me at six to walk the dog",
        "What's the weather tomorrow?",
        "Stell einen Wecker auf sieben",
        "Añade leche a la lista",
        "Rappelle-moi de sortir les poubelles à 19h",
        "Поставь таймер на 10 минут",
    ],
)
async def test_an_errand_that_says_all_it_needs_is_not_embedded(db, message):
    embedder = WordEmbedder()
    memory = Memory(db, embedder)
    await say(memory, db, "my dog barks")
    await memory.embed_batch()
    found = await recalled(memory, message)
    assert embedder.queries == 0
    assert found == (["my dog barks"] if "dog" in message else [])


@pytest.mark.parametrize(
    "message",
    [
        "Put the usual on the shopping list",
        "Add the ingredients for the cake to the shopping list",
        "Put what Marta wants on the shopping list",
        "Remind me to call my plumber at six",
        "Remind me a week before the lease ends",
        "Set a timer for the bread",
        "What is the weather where we stayed?",
        "Book a table for tonight",
        "The weather in Lisbon is lovely",
        "Set a timer for 5 minutes. And the vet's number?",
        "Setz die Zutaten auf die Einkaufsliste",
        "Добавь в список то, что любит мама",
    ],
)
async def test_an_errand_that_leans_on_memory_is_embedded(db, message):
    embedder = WordEmbedder()
    memory = Memory(db, embedder)
    await say(memory, db, "my dog barks")
    await memory.embed_batch()
    await recalled(memory, message)
    assert embedder.queries == 1


async def test_any_errand_is_embedded_once_the_facts_no_longer_all_fit(db):
    embedder = WordEmbedder()
    memory = Memory(db, embedder)
    fact = {"scope": 1, "author": 1, "kind": "fact", "at": 0}
    await db.execute(memories.insert(), [fact | {"text": f"Allergy number {n} " * 5} for n in range(60)])
    await memory.embed_batch()
    await recalled(memory, "Put satay on the shopping list")
    assert embedder.queries == 1
