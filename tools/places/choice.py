"""Deciding whether a name is clear enough to save its place as a home or a time zone."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from babel.core import get_global

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_

from .regions import Region, fold, regions_called
from .search import NOT_FOUND, Fit, Match, Place, find_matches

SMALL_TOWN_POPULATION = 10_000
CITY_POPULATION = 100_000
# Portland, Oregon has ten times the people of Portland, Maine. London has twenty times those of London, Ontario.
COMPARABLE_RATIO = 12
MOST_OFFERED = 5
WHICH_TOWN = N_(
    "I am not sure which place you mean by “{place}”. "
    "Name a larger town nearby, or send one of these as it is written:\n{places}"
)
REGION = N_("“{place}” is the name of a whole region. Name your town, or the nearest city.")
REGION_OR_TOWN = N_(
    "“{place}” is the name of a whole region. "
    "Name your town or the nearest city, or send one of these as it is written:\n{places}"
)


class PlaceUnclear(ToolError):
    """The user has to say which place they mean. Each name that it offers is clear when it is sent back."""

    def __init__(self, question: str, query: str, offered: list[str]) -> None:
        hint = "\nNothing was saved. Ask the user, and give update_settings their answer. Do not choose for them."
        super().__init__(question, hint=hint, place=query, places="\n".join(offered))


async def choose_place(ctx: Context, query: str) -> Place:
    """Find the one place that a name means. Raises PlaceUnclear if it may well mean another."""
    matches = await find_matches(ctx, query)
    if means_a_region(query, matches):
        towns = _names_to_offer(query, [match for match in matches if match.fit is Fit.SAME])
        raise PlaceUnclear(REGION_OR_TOWN if towns else REGION, query, towns)
    if not matches:
        raise ToolError(NOT_FOUND, place=query)
    for match in matches:
        if fold(match.place.name) == fold(query):
            return match.place
    best = matches[0]
    rivals = [match for match in matches[1:] if _is_rival(match, best)]
    if rivals or _is_weak(best):
        namesakes = [match for match in matches if match.fit is best.fit]
        raise PlaceUnclear(WHICH_TOWN, query, _names_to_offer(query, [best, *rivals, *namesakes]))
    return best.place


async def names_a_place(ctx: Context, text: str) -> bool:
    """Whether these words are a place's name. The search also matches a name's beginning, and "Thanks" begins some."""
    if regions_called(text):
        return True
    return any(match.fit is Fit.SAME for match in await find_matches(ctx, text))


def means_a_region(query: str, matches: list[Match]) -> bool:
    """Whether the name is that of a state or a country, for which the best match cannot stand."""
    regions = regions_called(query)
    if not matches:
        return bool(regions)
    best = matches[0]
    if not all(_stands_for(best, region) for region in regions):
        return True
    # A state that is not listed shows itself when another match lies in it.
    inside = [match for match in matches if fold(match.state) == fold(query)]
    return bool(inside) and not any(_keep_same_time(match, best) for match in inside)


def _stands_for(match: Match, region: Region) -> bool:
    """Whether a match can stand for a whole region, as New York and Japan can, but not Texas City or Brazil."""
    if match.country != region.country:
        return False
    if region.is_state:
        is_small = 0 < match.population < CITY_POPULATION
        return fold(match.state) in region.spellings and not is_small
    zones = get_global("territory_zones").get(region.country, [])
    return len({_offsets(zone) for zone in zones}) <= 1


def _is_weak(match: Match) -> bool:
    """Whether a match is too loose, or its town too small, to be taken without asking."""
    if match.fit is Fit.PREFIX:
        return True
    if match.narrowed:
        return False
    if match.fit is Fit.OTHER_NAME:
        return match.population < CITY_POPULATION
    return 0 < match.population < SMALL_TOWN_POPULATION


def _is_rival(match: Match, best: Match) -> bool:
    """Whether a match is a namesake of the best one, of comparable size, whose clocks differ."""
    is_namesake = match.fit is Fit.SAME or _town(match) == _town(best)
    is_comparable = match.population * COMPARABLE_RATIO >= best.population
    return is_namesake and is_comparable and not _keep_same_time(match, best)


def _town(match: Match) -> str:
    return match.place.name.partition(",")[0]


def _keep_same_time(one: Match, other: Match) -> bool:
    """Whether two places' clocks agree all year.

    Those of Detroit and New York do, in zones of different names. A place with no zone disagrees with none.
    """
    if not (one.place.timezone and other.place.timezone):
        return True
    return _offsets(one.place.timezone) == _offsets(other.place.timezone)


def _offsets(zone: str) -> tuple[timedelta | None, ...]:
    """A zone's distance from UTC in each month of this year."""
    year = datetime.now(UTC).year
    return tuple(datetime(year, month, 15, tzinfo=ZoneInfo(zone)).utcoffset() for month in range(1, 13))


def _names_to_offer(query: str, matches: list[Match]) -> list[str]:
    """The names to offer, without those that would be unclear again when sent back."""
    names = dict.fromkeys(match.place.name for match in matches)
    clear = [name for name in names if fold(name) != fold(query) and not regions_called(name)]
    return clear[:MOST_OFFERED]
