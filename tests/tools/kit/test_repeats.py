from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise, takewhile
from zoneinfo import ZoneInfo, available_timezones

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.schedule import BERLIN, ODD_ZONES, STEPS, clock_changes
from tools.kit.errors import ToolError
from tools.kit.repeats import check_rule, next_occurrence, occurrences, show_rule

START = datetime(2031, 1, 31, 9, tzinfo=BERLIN)


@settings(max_examples=300)
@given(
    st.sampled_from(ODD_ZONES) | st.sampled_from(sorted(available_timezones())),
    st.sampled_from(sorted(STEPS)),
    st.integers(0, 3),
    st.integers(-10, 6),
    st.integers(0, 2000),
)
def test_each_occurrence_comes_once_across_a_clock_change(name, rule, change, quarters, age):
    zone = ZoneInfo(name)
    step = STEPS[rule]
    changes = clock_changes(zone)
    near = changes[change % len(changes)] + timedelta(minutes=15 * quarters)
    start = (near - step * (4 + age)).replace(tzinfo=zone)
    times = sorted({(near + step * n).replace(tzinfo=zone).timestamp() for n in range(-4 - min(age, 9), 20)})
    rung = times[:1]
    while len(rung) < 15:
        rung.append(next_occurrence(check_rule(rule, start), start, rung[-1]))
    assert rung == times[:15]


def local_times(rule, start, count=3):
    found = islice(occurrences(check_rule(rule, start), start, start.timestamp() - 1), count)
    return [f"{datetime.fromtimestamp(instant, BERLIN):%m-%d %H:%M}" for instant in found]


def test_a_skipped_time_rings_after_the_jump_and_a_doubled_one_the_first_time():
    spring = datetime(2031, 3, 29, 2, 30, tzinfo=BERLIN)
    autumn = datetime(2031, 10, 26, 2, 30, tzinfo=BERLIN)
    assert local_times("FREQ=DAILY", spring) == ["03-29 02:30", "03-30 03:30", "03-31 02:30"]
    that_day = takewhile(lambda due: due < autumn.timestamp() + 80000, occurrences("FREQ=DAILY", autumn, 0))
    assert list(that_day) == [datetime(2031, 10, 26, 0, 30, tzinfo=UTC).timestamp()]


@pytest.mark.parametrize(
    ("rule", "start", "days"),
    [
        ("FREQ=MONTHLY", START, ["01-31", "02-28", "03-31", "04-30"]),
        ("FREQ=MONTHLY;BYMONTHDAY=15,31", START, ["01-31", "02-15", "02-28", "03-15"]),
        ("FREQ=MONTHLY;BYMONTHDAY=30", START, ["02-28", "03-30", "04-30", "05-30"]),
        ("FREQ=YEARLY", START.replace(2032, 2, 29), ["02-29", "02-28", "02-28", "02-28"]),
        ("rrule:freq=daily; until=2031-02-01;", START, ["01-31", "02-01"]),
        ("DTSTART:20310131T090000\nRRULE:FREQ=WEEKLY;BYDAY=MO, FR;COUNT=3", START, ["01-31", "02-03", "02-07"]),
    ],
)
def test_rules_as_people_mean_them_and_models_write_them(rule, start, days):
    assert local_times(rule, start, 4) == [f"{day} 09:00" for day in days]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("FREQ=SECONDLY;INTERVAL=5", "too often"),
        ("FREQ=MINUTELY;BYSECOND=0,10,20", "too often"),
        ("FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", "never"),
        ("FREQ=DAILY;INTERVAL=7;BYDAY=MO", "never"),
        ("FREQ=DAILY;UNTIL=20300101", "never"),
        ("FREQ=MINUTELY;BYSETPOS=2", "cannot read"),
        ("FREQ=DAILY;INTERVAL=0", "cannot read"),
        ("FREQ=DAILY;BYHOUR=24", "cannot read"),
        ("FREQ=YEARLY;BYMONTH=12;BYDAY=53MO", "cannot read"),
        ("now and then", "cannot read"),
    ],
)
def test_a_bad_rule_is_refused(rule, words):
    with pytest.raises(ToolError, match=words):
        check_rule(rule, START)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,FR", "every 2 weeks (Mon, Fri)"),
        ("FREQ=MONTHLY;BYDAY=-1FR;COUNT=3", "monthly (last Fri, 3×)"),
        ("FREQ=MONTHLY;BYMONTHDAY=30", "monthly (day 30)"),
    ],
)
def test_a_rule_is_shown_in_words(rule, words):
    assert show_rule(check_rule(rule, START), BERLIN) == words


@pytest.mark.parametrize("night", [datetime(2031, 10, 26, tzinfo=BERLIN), datetime(2031, 3, 30, tzinfo=BERLIN)])
@pytest.mark.parametrize(
    ("rule", "minutes"),
    [
        ("FREQ=MINUTELY;INTERVAL=30", 30),
        ("FREQ=MINUTELY;INTERVAL=45", 45),
        ("FREQ=HOURLY", 60),
        ("FREQ=MINUTELY;INTERVAL=30;BYDAY=SU", 30),
        ("FREQ=HOURLY;BYMINUTE=0,20,40", 20),
    ],
)
def test_a_short_repeat_keeps_its_rhythm_when_the_clocks_change(night, rule, minutes):
    rings = [night.timestamp()]
    while len(rings) < 16:
        rings.append(next_occurrence(rule, night, rings[-1]))
    assert {later - earlier for earlier, later in pairwise(rings)} == {minutes * 60}
