"""Everyday jobs with a real local model: python -m benchmarks.everyday_jobs URL MODEL [tuning|held-out] [EMBEDDER]

The whole bot runs, with the tests' stand-ins for Telegram, the weather and prices. Each job has a user of its own, and
is judged by what the chat shows and by what a command then finds stored. The jobs are model-written.
"""

import asyncio
import re
import statistics
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tests.support.calendar import event, ics
from tests.support.world import World

NOW = datetime.now(ZoneInfo("Europe/Berlin"))
RAW_CALL = re.compile(r'"(name|arguments)"\s*:|<tool_call')
LIST = ("/list shopping: milk, rice, lemons",)
REMINDERS = ("/remind tomorrow 9am pay the plumber", "/remind tomorrow 4pm return the library books")
SWIMMING = ("swimming",)  # An event, tomorrow at 10.


def day(ahead):
    later = NOW + timedelta(days=ahead)
    return f"{later:%a} {later.day} {later:%b}"


def weekday(ahead):
    return f"{NOW + timedelta(days=ahead):%A}"


class Job(NamedTuple):
    say: str
    shows: str  # A pattern for the answer, or with `check` for what that command shows afterwards.
    check: str = ""
    before: tuple[str, ...] = ()
    lacks: str = ""


TUNING = [
    Job("remind me to ring the school tomorrow at 10", f"school.*{day(1)}, 10:00", "/reminders"),
    Job("Set a timer for 20 minutes", "20 min", "/reminders"),
    Job("add carrots, tofu and dish soap to the shopping list", "carrots.*tofu.*dish soap", "/list shopping"),
    Job("what's on the shopping list", "milk.*rice.*lemons", before=LIST),
    Job("take rice off the shopping list", "lemons", "/list shopping", LIST, lacks="rice"),
    Job(f"Dentist on {weekday(2)} at 3pm, put it in my calendar", f"{day(2)}.*15:00.*dentist", "/calendar"),
    Job("what have I got on tomorrow?", "swimming", before=SWIMMING),
    Job("move swimming to 4pm", f"{day(1)}.*16:00.*swimming", "/calendar", SWIMMING),
    Job("cancel the plumber reminder", "library", "/reminders", REMINDERS, lacks="plumber"),
    Job("Remember that the boiler was serviced in October", "boiler.*October", "/memories"),
    Job("what's the bike lock code?", "4417", before=("/remember The bike lock code is 4417",)),
    Job("what's 18% of 250", r"\b45\b"),
    Job("How's the weather in Lisbon?", r"Lisbon.*\d"),
    Job("what's ACME stock at?", "110"),
    Job("I spent 23.50 on pizza", "23.5.*pizza", "/log expenses"),
    Job("Which river runs through Cairo?", "Nile"),
    Job("Could you remind me in 90 minutes to take the cake out?", "cake", "/reminders"),
    Job(
        f"don't let me forget to renew the parking permit on {weekday(3)} at 11:30",
        f"permit.*{day(3)}, 11:30",
        "/reminders",
    ),
    Job("every Sunday at 6pm remind me to call grandma", "grandma.*18:00.*weekly", "/reminders"),
    Job("egg timer 6 mins", "egg|6 min", "/reminders"),
    Job("which reminders are coming up?", "plumber.*library", before=REMINDERS),
    Job("push the library books reminder to 6pm", f"library.*{day(1)}, 18:00", "/reminders", REMINDERS),
    Job("we've run out of toothpaste", "toothpaste", "/list shopping"),
    Job("put 'book the boiler service' on my to do list", "boiler service", "/list to-do"),
    Job("I've got the lemons, tick them off", "lemons", before=LIST),
    Job("anything I need to pick up at the store?", "milk.*rice.*lemons", before=LIST),
    Job("parents' evening is tomorrow from 5 to 6:30pm, add it to the calendar", "17:00–18:30.*parent", "/calendar"),
    Job(f"Schedule lunch with Noor on {weekday(4)} at noon", f"{day(4)}.*12:00.*lunch with Noor", "/calendar"),
    Job("do I have anything planned for tomorrow morning?", "swimming", before=SWIMMING),
    Job("swimming is cancelled tomorrow, remove it from the calendar", "planned", "/calendar", SWIMMING, "swimming"),
    Job("My locker at the gym is 212, remember that", "212", "/memories"),
    Job("what's the name of our vet?", "Halloran", before=("/remember Our vet is Dr Halloran",)),
    Job("what is 1,350 divided by 18?", r"\b75\b"),
    Job("is it warm in Osaka today?", r"Osaka.*\d|\d.*Osaka"),
    Job("log 64.8 kg for my weight", "64.8", "/log weight"),
    Job("how many days are there in a leap year?", "366"),
]
# The docs have the figure of their first run. For a new figure after tuning, move them up and write others.
HELD_OUT = [
    Job("at 8:15 tomorrow morning remind me about the school trip money", f"money.*{day(1)}, 08:15", "/reminders"),
    Job("I need to move the car in half an hour, remind me", "car", "/reminders"),
    Job("remind me on weekdays at 7:30am to pack lunches", "lunch.*07:30.*🔁", "/reminders"),
    Job("start a timer, 45 minutes, for the washing", "washing|45 min", "/reminders"),
    Job("remind me what reminders I've set", "plumber.*library", before=REMINDERS),
    Job("scrap the reminder about the library", "plumber", "/reminders", REMINDERS, lacks="library"),
    Job("can you stick peanut butter and bin bags on the shopping list", "peanut butter.*bin bags", "/list shopping"),
    Job("new to-do: descale the kettle", "descale the kettle", "/list to-do"),
    Job("we don't need milk any more, remove it from the list", "rice", "/list shopping", LIST, lacks="milk"),
    Job("read me the shopping list", "milk.*rice.*lemons", before=LIST),
    Job(f"I have a job interview {weekday(3)} at 9:30am", f"{day(3)}.*09:30.*interview", "/calendar"),
    Job("add a two hour study session tomorrow at 4pm to my calendar", "16:00–18:00.*study", "/calendar"),
    Job("what does my week look like?", "swimming", before=SWIMMING),
    Job(f"reschedule swimming to {weekday(3)}", f"{day(3)}.*10:00.*swimming", "/calendar", SWIMMING),
    Job("note for later: the stopcock is behind the fridge", "stopcock.*fridge", "/memories"),
    Job("what size are Mia's wellies?", "31", before=("/remember Mia's wellies are size 31",)),
    Job("how much is 7 x 86?", "602"),
    Job("will I need a coat in Lisbon today?", r"\d"),
    Job("paid 41.20 at the chemist today", "41.2.*chemist", "/log expenses"),
    Job("what's a synonym for happy?", "joyful|cheerful|content|glad|delighted|pleased"),
]


async def prepare(person, steps):
    for step in steps:
        if step.startswith("/"):
            await person.say(step)
        else:
            start = f";TZID=Europe/Berlin:{NOW + timedelta(days=1):%Y%m%d}T100000"
            await person.upload("week.ics", ics(event(step, start, "DURATION:PT1H")), "text/calendar")
    await person.say("/new")


async def run_job(world, user, job):
    """Whether the job was done, whether a raw call was shown, and how long it took."""
    person = world.person(user)
    await prepare(person, job.before)
    began = time.monotonic()
    person.post(job.say)
    await world.settled(300)
    seconds = time.monotonic() - began
    answer = person.sees
    if "Confirm" in answer:
        await person.tap("Confirm")
    judged = answer
    if job.check:
        await person.say(job.check)
        judged = person.sees
    is_done = bool(re.search(job.shows, judged, re.I | re.S)) and not (job.lacks and job.lacks in judged)
    print(f"{'done  ' if is_done else 'FAILED'} {seconds:3.0f} s  {job.say}  ->  {answer[:200]!r}", flush=True)
    return is_done, bool(RAW_CALL.search(answer)), seconds


async def main(url, model, which="held-out", embedder="local"):
    jobs = TUNING if which == "tuning" else HELD_OUT
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        local = {"CHAT_MODELS": f"local:{model}", "LOCAL_MODEL_URL": url, "GEMINI_API_KEY": None}
        await world.spawn_worker(ACCESS="open", EMBEDDER=embedder, **local)
        try:
            outcomes = [await run_job(world, user, job) for user, job in enumerate(jobs, 1)]
        finally:
            await world.close()
    done, raw, seconds = zip(*outcomes, strict=True)
    print(f"{sum(done)} of {len(jobs)} done; raw calls shown: {sum(raw)}; median {statistics.median(seconds):.0f} s")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
