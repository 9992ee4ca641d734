"""Reading the end of a /remind that asks to be reminded until it is done."""

import re

USUAL_MINUTES = 15
MOST_MINUTES = 10_080
ASKING = r"(?:keep (?:reminding|asking|nagging)|nag|ask|remind)(?: me| us)?(?: again)?"
EVERY = r"(?:every|alle) (?:(?P<count>\d{1,4}) ?)?(?:(?P<hours>hours?|hrs?|h|stunden)|minutes?|mins?|m|minuten)"
UNTIL_DONE = (
    r"(?:until|till) (?:it['’]?s |it is |i['’]?m |i am |i say )?done|bis (?:es )?erledigt(?: ist)?|"
    r"hasta que (?:esté hecho|lo haga)|jusqu['’]à ce que ce soit fait|пока не (?:сделано|сделаю)"
)
ANY_INTERVAL = re.sub(r"\?P<\w+>", "?:", EVERY)
ENDING = re.compile(
    rf"[,;]?\s+\(?(?:and )?"
    rf"(?:(?:{ASKING} )?(?:{ANY_INTERVAL},? )?(?:{UNTIL_DONE})(?:,? {ANY_INTERVAL})?|nag (?:me|us)(?: {ANY_INTERVAL})?)"
    r"\)?(?:,? please)?[.!]?$",
    re.I,
)


def split_off_nagging(text: str) -> tuple[int, str]:
    """After how many minutes a text that ends in "until done" is to ask again, or else 0, and the rest of it."""
    ending = ENDING.search(text)
    if not ending:
        return 0, text
    minutes = USUAL_MINUTES
    interval = re.search(rf"{EVERY}\b", ending[0], re.I)
    if interval:
        minutes = int(interval["count"] or 1) * (60 if interval["hours"] else 1)
    return min(max(1, minutes), MOST_MINUTES), text[: ending.start()]
