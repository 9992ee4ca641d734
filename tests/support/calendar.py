"""Calendar files, and short ways to use the calendar's tools."""

from .gemini import call


def event(uid, start, *lines, title=None):
    """The lines of a VEVENT. `start` is what follows DTSTART, with its colon or semicolon."""
    return ["BEGIN:VEVENT", f"UID:{uid}", f"SUMMARY:{title or uid}", f"DTSTART{start}", *lines, "END:VEVENT"]


def ics(*parts):
    """A file of these parts, each of which is a list of lines."""
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Test//EN"]
    for part in parts:
        lines += part
    return "\r\n".join([*lines, "END:VCALENDAR", ""]).encode()


async def output(person, name, **arguments):
    result = await person.use(call(name, **arguments))
    assert "output" in result, result
    return result["output"]


async def create(person, title, start, **arguments):
    return await output(person, "create_calendar_event", title=title, start=start, **arguments)


async def listed(person, start="2031-03-01", end="2031-05-01", **arguments):
    listing = await output(person, "list_calendar_events", start=start, end=end, **arguments)
    return listing["events"]


async def starts(person, *span):
    return [each["start"] for each in await listed(person, *span)]


async def titles(person, *span):
    return [each["title"] for each in await listed(person, *span)]
