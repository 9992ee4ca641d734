"""What keeping a fact does to the known ones, when a user asks for it and when it is learned."""

import pytest

from memory.facts import Fact, FactPlan, Origin, plan_fact

ORIGIN = Origin(scope=-9, author=1, speaker="Ana", at=100, source=7)
MINE = Fact(id=1, text="I live in Paris", author=1, speaker="Ana", at=50)
THEIRS = Fact(id=2, text="I live in Rome", author=2, speaker="Ben", at=50)
NEWER = Fact(id=3, text="I live in Oslo", author=1, speaker="Ana", at=200)
KNOWN = [NEWER, THEIRS, MINE]


@pytest.mark.parametrize("learned", [False, True])
def test_a_repeat_adds_no_row_and_does_not_end_itself(learned):
    plan = plan_fact(KNOWN, "i live in paris.", ORIGIN, [MINE.id], learned=learned)
    assert plan == FactPlan(repeated=MINE)


@pytest.mark.parametrize("learned", [False, True])
def test_another_members_words_are_no_repeat(learned):
    plan = plan_fact(KNOWN, THEIRS.text, ORIGIN, [MINE.id], learned=learned)
    assert plan.new_row["text"] == THEIRS.text
    assert plan.new_row["author"] == ORIGIN.author
    assert plan.ended == [MINE]


def test_only_a_fact_that_was_asked_for_ends_another_members():
    assert plan_fact(KNOWN, "Ben has moved", ORIGIN, [THEIRS.id], learned=False).ended == [THEIRS]
    assert plan_fact(KNOWN, "Ben has moved", ORIGIN, [THEIRS.id], learned=True).ended == []


def test_only_a_fact_that_was_asked_for_ends_a_newer_one():
    assert plan_fact(KNOWN, "I live in Bern", ORIGIN, [NEWER.id], learned=False).ended == [NEWER]
    assert plan_fact(KNOWN, "I live in Bern", ORIGIN, [NEWER.id], learned=True) == FactPlan()
