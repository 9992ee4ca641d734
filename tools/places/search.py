"""Places by name or by position, from Open-Meteo."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NotRequired, TypedDict

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, language

from .regions import fold, regions_called, spellings_of
from .settings import OpenMeteoSettings

SERVICE = "Open-Meteo"
NOT_FOUND = N_("I found no place called “{place}”. Check the spelling, or name a larger town.")
POSITION = re.compile(r"\s*(-?\d{1,2}\.\d+),\s*(-?\d{1,3}\.\d+)\s*")
# The ends of names that people leave off: New York City, Frankfurt am Main, Newcastle upon Tyne.
USUALLY_OMITTED = re.compile(r"city|dc|(am|an|im|upon|on|de|del|sur|en|на) .+")
MOST_WORDS = 10
MOST_REGION_WORDS = 5


class GeocodingResult(TypedDict):
    """A place as the service gives it."""

    name: str
    latitude: float
    longitude: float
    timezone: NotRequired[str]
    population: NotRequired[int]
    admin1: NotRequired[str]  # the state
    admin2: NotRequired[str]  # the county
    country: NotRequired[str]
    country_code: NotRequired[str]


@dataclass
class Place:
    name: str  # with its region and country
    latitude: float
    longitude: float
    timezone: str | None = None


class Fit(Enum):
    """How a place's name compares with the name that was asked for."""

    SAME = auto()
    PREFIX = auto()  # "Lis" finds Lisbon.
    OTHER_NAME = auto()  # "Bombay" finds Mumbai.


@dataclass
class Match:
    """A place that was found, with what is needed to judge it."""

    place: Place
    fit: Fit
    narrowed: bool  # The query gave a region too, or a position.
    population: int = 0  # Also when it is unknown.
    state: str = ""
    country: str = ""  # its ISO code


async def require_matches(ctx: Context, query: str) -> list[Match]:
    """Find the matches as `find_matches` does, and raise a ToolError if there are none."""
    matches = await find_matches(ctx, query)
    if not matches:
        raise ToolError(NOT_FOUND, place=query)
    return matches


async def find_matches(ctx: Context, query: str) -> list[Match]:
    """Find the matches for a name or a position, the likeliest first. There may be none."""
    position = POSITION.fullmatch(query)
    if position:
        place = await place_at(ctx, float(position[1]), float(position[2]))
        return [Match(place, Fit.SAME, narrowed=True)]
    name, _comma, region = query.partition(",")
    as_typed = _matches(await _search(ctx, query), name, narrowed=bool(region.strip()))
    if _has_whole_name_match(as_typed) or regions_called(query):  # "West Virginia" is not West in Virginia.
        return as_typed
    in_region: list[Match] = []
    if fold(name) and fold(region):
        in_region = await _search_in(ctx, name, region)
    if _has_whole_name_match(in_region):
        return in_region
    for town, rest in _word_splits(query):
        found = await _search_in(ctx, town, rest)
        if _has_whole_name_match(found):
            return found
    return as_typed or in_region


async def place_at(ctx: Context, latitude: float, longitude: float) -> Place:
    """Find a position's time zone. The position is rounded: a kilometre is close enough to keep or pass on."""
    latitude = round(latitude, 2)
    longitude = round(longitude, 2)
    url = f"{ctx.settings_of(OpenMeteoSettings).open_meteo_url}/v1/forecast"
    position = {"latitude": latitude, "longitude": longitude, "timezone": "auto", "forecast_days": 1}
    reply = await ctx.http.json(SERVICE, url, position)
    return Place(f"{latitude}, {longitude}", latitude, longitude, reply["timezone"])


def _has_whole_name_match(matches: list[Match]) -> bool:
    return any(match.fit is not Fit.PREFIX for match in matches)


def _word_splits(query: str) -> Iterator[tuple[str, str]]:
    """Each way to read the words as a town and then its region, the longest town first."""
    words = query.replace(",", " ").split()
    if len(words) > MOST_WORDS:
        return
    for length in range(1, min(len(words), MOST_REGION_WORDS + 1)):
        yield " ".join(words[:-length]), " ".join(words[-length:])


async def _search_in(ctx: Context, name: str, region: str) -> list[Match]:
    """Search for a name within a region.

    The service reads one region, after a comma. People also write two, or a spelling that it does not know.
    """
    namesakes = await _search(ctx, name, count=100)
    found = [result for result in namesakes if _lies_in(result, region)]
    if namesakes and not found:
        found = await _search(ctx, f"{name.strip()}, {region.strip()}", count=100)
    return _matches(found, name, narrowed=True)


async def _search(ctx: Context, name: str, count: int = 20) -> list[GeocodingResult]:
    query = {"name": name.strip()[:100], "count": count, "language": language.get()}
    url = f"{ctx.settings_of(OpenMeteoSettings).open_meteo_geocoding_url}/v1/search"
    reply = await ctx.http.json(SERVICE, url, query, max_age=3600)
    return list(reply.get("results", []))


def _lies_in(result: GeocodingResult, region: str) -> bool:
    """Whether the words are all names of the place's county, state or country. A postcode may follow them."""
    state = result.get("admin1", "")
    country_code = result.get("country_code", "")
    names = {fold(name) for name in (state, result.get("admin2", ""), result.get("country", ""), country_code)}
    names |= spellings_of(country_code, state)
    rest = f" {fold(region)} "
    for name in sorted(filter(None, names), key=len, reverse=True):
        rest = rest.replace(f" {name} ", " ; ")
    return re.fullmatch(r"( ;)+[ \d]*", rest) is not None


def _matches(results: list[GeocodingResult], name: str, narrowed: bool) -> list[Match]:
    """Turn results into matches. They keep the service's order, except that Bath comes before Bathinda."""
    matches = [_match(result, name, narrowed) for result in results]
    return sorted(matches, key=lambda match: match.fit is Fit.PREFIX)


def _match(result: GeocodingResult, name: str, narrowed: bool) -> Match:
    return Match(
        Place(_full_name(result), result["latitude"], result["longitude"], result.get("timezone")),
        _fit(fold(name), fold(result["name"])),
        narrowed,
        population=result.get("population", 0),
        state=result.get("admin1", ""),
        country=result.get("country_code", ""),
    )


def _fit(asked: str, name: str) -> Fit:
    if asked == name or asked.startswith(f"{name} "):
        return Fit.SAME
    if name.startswith(f"{asked} ") and USUALLY_OMITTED.fullmatch(name.removeprefix(f"{asked} ")):
        return Fit.SAME
    if name.startswith(asked):
        return Fit.PREFIX
    return Fit.OTHER_NAME


def _full_name(result: GeocodingResult) -> str:
    """The town, its state and its country, without repeating a name."""
    names = [result["name"], result.get("admin1"), result.get("country")]
    distinct = dict.fromkeys(name for name in names if name)
    return ", ".join(distinct)
