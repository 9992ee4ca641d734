"""One thing on the schedule, and the JSON in its `data` column."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo

from memory.json_types import JsonObject
from tools.kit.jobs import Origin
from tools.kit.messages import Mention
from tools.kit.repeats import occurrences
from tools.kit.rewording import Rewording

# The names of the schedule's own kinds, which jobs.py registers.
REMINDER = "reminder"
TASK = "task"
OPEN = "open"  # A reminder that has rung, and waits for an answer.
RANG = "rang"  # One that waits no longer, kept for a while so that it can still be snoozed or done.
DONE = "done"
RAN = "ran"  # An entry of any other kind that is over.

MOST_NAGS = 12

REPEAT_KEYS = {"replaces", "rule", "start", "zone", "fold", "skipped"}
SCHEDULE_KEYS = frozenset({*REPEAT_KEYS, "who", "mention", "more_mentions", "series", "was", "nag", "ring", "timer"})


@dataclass(frozen=True)
class Repeat:
    rule: str
    start: str  # on the wall clock, in ISO 8601
    zone: str
    fold: int = 0  # 1 if the start is in the second pass of an hour that comes twice.
    replaces: float | None = None  # While the next ring is moved by itself, the instant that the rule gave for it.
    skipped: tuple[str, ...] = ()  # The wall-clock times of later rings that are left out.

    def wall_time(self, instant: float) -> str:
        return f"{datetime.fromtimestamp(instant, ZoneInfo(self.zone)):%Y-%m-%dT%H:%M:%S}"

    def rings_after(self, instant: float) -> Iterator[float]:
        start = datetime.fromisoformat(self.start).replace(tzinfo=ZoneInfo(self.zone), fold=self.fold)
        rings = occurrences(self.rule, start, instant)
        if not self.skipped:
            return rings
        return (ring for ring in rings if self.wall_time(ring) not in self.skipped)

    def first_ring_after(self, instant: float) -> float | None:
        return next(self.rings_after(instant), None)

    @classmethod
    def from_json(cls, stored: JsonObject) -> Self:
        skipped = tuple(stored.get("skipped", ()))
        return cls(
            stored["rule"], stored["start"], stored["zone"], stored.get("fold", 0), stored.get("replaces"), skipped
        )

    def to_json(self) -> JsonObject:
        stored: JsonObject = {}
        if self.replaces is not None:
            stored["replaces"] = self.replaces
        stored.update(rule=self.rule, start=self.start, zone=self.zone)
        if self.fold:
            stored["fold"] = self.fold
        if self.skipped:
            stored["skipped"] = list(self.skipped)
        return stored


@dataclass(frozen=True)
class Addressee:
    """Whom a reminder is for."""

    who: str = ""  # As it is shown. It is empty when the reminder is for its author.
    mentions: tuple[Mention, ...] = ()  # Whom its ring calls in a group.

    @property
    def usernames(self) -> list[str]:
        """Those who are called by their @username, which is a mention as it stands."""
        return [name for name in self.who.split(", ") if name.startswith("@")]

    @classmethod
    def from_json(cls, stored: JsonObject) -> Self:
        mentions = [stored["mention"], *stored.get("more_mentions", [])] if "mention" in stored else []
        return cls(stored.get("who", ""), tuple(Mention(*mention) for mention in mentions))

    def to_json(self) -> JsonObject:
        stored: JsonObject = {}
        if self.who:
            stored["who"] = self.who
        if self.mentions:
            stored["mention"] = list(self.mentions[0])
        if len(self.mentions) > 1:
            stored["more_mentions"] = [list(mention) for mention in self.mentions[1:]]
        return stored


@dataclass(frozen=True)
class Ring:
    """What has become of a reminder since it fell due."""

    at: float
    nags: int = 0  # How often it has asked again.
    done_at: float | None = None
    done_by: int | None = None


@dataclass(frozen=True)
class FormerState:
    """What an entry that is over was before its last ring."""

    kind: str
    due: float | None
    data: "EntryData"

    @classmethod
    def from_json(cls, stored: JsonObject) -> Self:
        return cls(stored["kind"], stored["due"], EntryData.from_json(stored["data"]))

    def to_json(self) -> JsonObject:
        return {"kind": self.kind, "due": self.due, "data": self.data.to_json()}


@dataclass(frozen=True)
class EntryData:
    """The `data` column. The keys of the repeat, the addressee and the details lie side by side in it."""

    repeat: Repeat | None = None
    addressee: Addressee = field(default_factory=Addressee)
    series: int | None = None  # In a ring that has become an entry of its own, the id of the entry that repeats.
    was: FormerState | None = None
    details: JsonObject = field(default_factory=dict)  # The kind's own data. It must use none of SCHEDULE_KEYS.
    nag_minutes: int = 0  # After how long its ring asks again, if it does.
    is_timer: bool = False
    ring: Ring | None = None

    @classmethod
    def from_json(cls, stored: JsonObject) -> Self:
        return cls(
            repeat=Repeat.from_json(stored) if "rule" in stored else None,
            addressee=Addressee.from_json(stored),
            series=stored.get("series"),
            was=FormerState.from_json(stored["was"]) if "was" in stored else None,
            details={key: value for key, value in stored.items() if key not in SCHEDULE_KEYS},
            nag_minutes=stored.get("nag", 0),
            is_timer=stored.get("timer", False),
            ring=Ring(**stored["ring"]) if "ring" in stored else None,
        )

    def to_json(self) -> JsonObject:
        stored = dict(self.details)
        if self.repeat:
            stored |= self.repeat.to_json()
        stored |= self.addressee.to_json()
        if self.series is not None:
            stored["series"] = self.series
        if self.was:
            stored["was"] = self.was.to_json()
        if self.nag_minutes:
            stored["nag"] = self.nag_minutes
        if self.is_timer:
            stored["timer"] = True
        if self.ring:
            stored["ring"] = asdict(self.ring)
        return stored


@dataclass(frozen=True)
class Entry:
    id: int
    scope: int
    topic: int
    author: int
    kind: str
    text: str
    due: float | None  # None if it waits for something other than a time. Once it has rung, when it next changes.
    data: EntryData
    rang_at: float | None
    rewordings: tuple[Rewording, ...]
    recipient: int | None = None  # The private chat in which it rings, if that is not where it lives.
    outside: bool = False

    @property
    def has_rung(self) -> bool:
        return self.kind in (OPEN, RANG)

    @property
    def writers(self) -> set[int]:
        return {self.author, *(rewording.by for rewording in self.rewordings)}

    @property
    def origin(self) -> Origin:
        """Where it rings, and who set it."""
        if self.recipient:
            return Origin(self.recipient, 0, self.author)
        return Origin(self.scope, self.topic, self.author)

    @property
    def due_time(self) -> float:
        """`due`, where the entry is known to have one."""
        if self.due is None:
            raise ValueError(f"A {self.kind} has no due time")
        return self.due

    @property
    def due_by_rule(self) -> float:
        """When the next ring would be if it had not been moved by itself."""
        repeat = self.data.repeat
        if repeat and repeat.replaces is not None:
            return repeat.replaces
        return self.due_time


@dataclass(frozen=True)
class Check:
    """The details of a task that has a condition."""

    only_if: str
    ran_at: float | None = None
    failures: int = 0  # in a row
    notified: str = ""
    notified_at: float = 0
    notified_outside: bool = False  # That may quote a stranger.

    @classmethod
    def of(cls, entry: Entry) -> Self | None:
        details = entry.data.details
        return cls(**details) if "only_if" in details else None
