"""The entries that recalled memories become in a prompt."""

import json
from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from bot.agent.recalled import recalled
from bot.models.base import Prompt, Turn
from bot.models.local.prompt_trimming import estimate_tokens, fit_to_context
from memory.hits import Hit
from memory.transcripts import read_turn

DAY = 86400
NOON = 1781265600  # on Friday, 12 June 2026


def said(number, text, speaker="Ana", at=NOON, kind="said", scope=1):
    return Hit(number, kind, text, speaker, at, scope=scope, follows=number - 1)


def test_a_day_reads_as_a_conversation_and_the_best_day_comes_first():
    hits = [
        said(12, "Shall I book?", "", kind="answer"),
        said(3, "I keep bees", kind="fact"),
        said(5, "an older\nremark", at=NOON - DAY),
        said(11, "in May"),
        said(10, "Lisbon"),
        said(20, "yes", ""),
    ]
    assert recalled(hits, UTC) == [
        "Fri 2026-06-12:\nAna: Lisbon\n in May\nyou: Shall I book?\n…the user: yes",
        "#3 2026-06-12, fact from Ana: I keep bees",
        "Thu 2026-06-11:\nAna: an older remark",
    ]


def test_days_are_the_users_own():
    assert recalled([said(1, "late")], ZoneInfo("Pacific/Auckland")) == ["Sat 2026-06-13:\nAna: late"]


def test_spaces_stay_apart_and_groups_are_named():
    hits = [
        said(1, "one"),
        said(2, "two", scope=-1),
        said(3, "three", scope=-2),
        said(4, "four", kind="fact", scope=-1),
    ]
    assert recalled(hits, UTC, {-1: "Home"}) == [
        "Fri 2026-06-12:\nAna: one",
        'Fri 2026-06-12 in the group "Home":\nAna: two',
        "Fri 2026-06-12:\nAna: three",
        '#4 2026-06-12, fact from Ana in the group "Home": four',
    ]


def test_forget_reads_the_words_without_their_leads():
    texts = ["code: 4471", "door: blue", "note: later", "bees: two hives"]
    hits = [said(number, text, "Dr: A", scope=-1) for number, text in zip((1, 2, 7, 9), texts, strict=True)]
    hits[-1].kind = "fact"
    stored = json.dumps({"recalled": recalled(hits, UTC, {-1: "Flat: 2\nb"})})
    assert read_turn(stored).unseen == texts


def test_forget_reads_the_trace_of_an_earlier_release():
    assert read_turn(json.dumps({"recalled": ["#7 2026-06-12, Ana said: code: 4471"]})).unseen == ["code: 4471"]


@pytest.mark.parametrize("context", [400, 2048, 4096])
def test_a_small_context_keeps_the_best_row_of_a_long_day_and_the_facts(context):
    chatter = [said(number, "and so the day went on " * 4, f"P{number % 2}") for number in range(1, 90)]
    hits = [said(90, "my locker is zq4821"), said(99, "I keep bees", kind="fact"), *chatter]
    turn = Turn("which is my locker?", recalled=recalled(hits, UTC))
    trimmed, _reply_tokens = fit_to_context(Prompt(1, "", turn), context, [], few_tools=True)
    assert "zq4821" in trimmed.turn.context
    assert "bees" in trimmed.turn.context
    assert estimate_tokens(trimmed.turn.context) < context * 3 / 4
