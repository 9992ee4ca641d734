"""The names of states, provinces and countries. Open-Meteo's index has no states, so their names find towns."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from babel import Locale

from tools.kit.language import language

# By country. Each entry lists the spellings of one state, with its postal code first if it has one.
STATES = {
    "US": """
        AL/Alabama, AK/Alaska/Аляска, AZ/Arizona/Аризона, AR/Arkansas,
        CA/California/Kalifornien/Californie/Калифорния, CO/Colorado/Колорадо, CT/Connecticut, DE/Delaware,
        DC/District of Columbia, FL/Florida/Floride/Флорида, GA/Georgia/Géorgie/Джорджия,
        HI/Hawaii/Hawái/Гавайи, ID/Idaho, IL/Illinois, IN/Indiana, IA/Iowa, KS/Kansas, KY/Kentucky,
        LA/Louisiana/Louisiane/Luisiana, ME/Maine, MD/Maryland, MA/Massachusetts, MI/Michigan, MN/Minnesota,
        MS/Mississippi/Misisipi, MO/Missouri/Misuri, MT/Montana/Монтана, NE/Nebraska, NV/Nevada/Невада,
        NH/New Hampshire, NJ/New Jersey/Nueva Jersey, NM/New Mexico/Nuevo México/Nouveau-Mexique,
        NY/New York/Nueva York/Нью-Йорк, NC/North Carolina/Carolina del Norte/Caroline du Nord, ND/North Dakota,
        OH/Ohio, OK/Oklahoma, OR/Oregon/Орегон, PA/Pennsylvania/Pensilvania/Pennsylvanie, RI/Rhode Island,
        SC/South Carolina/Carolina del Sur/Caroline du Sud, SD/South Dakota, TN/Tennessee, TX/Texas/Техас, UT/Utah,
        VT/Vermont, VA/Virginia/Virginie, WA/Washington/Вашингтон, WV/West Virginia, WI/Wisconsin, WY/Wyoming,
        Eastern, Central, Mountain, Pacific, Midwest, New England
    """,
    "CA": """
        AB/Alberta, BC/British Columbia/Colombie-Britannique, MB/Manitoba, NB/New Brunswick/Nouveau-Brunswick,
        NL/Newfoundland and Labrador/Newfoundland/Labrador, NS/Nova Scotia/Nouvelle-Écosse, NT/Northwest Territories,
        NU/Nunavut, ON/Ontario/Онтарио, PE/PEI/Prince Edward Island, QC/Quebec/Квебек, SK/Saskatchewan, YT/Yukon,
        Atlantic
    """,
    "AU": """
        ACT/Australian Capital Territory, NSW/New South Wales, NT/Northern Territory, QLD/Queensland,
        SA/South Australia, TAS/Tasmania, VIC/Victoria, WA/Western Australia
    """,
    "GB": "England, Scotland, Wales, Northern Ireland",
}
# What people say besides the names that Babel has.
COUNTRIES = {
    "US": ["USA", "America", "United States of America", "США", "EE. UU."],
    "GB": ["UK", "Britain", "Great Britain"],
    "AE": ["UAE"],
    "NL": ["Holland"],
    "TR": ["Turkey"],
    "CZ": ["Czech Republic"],
}


@dataclass(frozen=True)
class Region:
    country: str  # Its ISO code, or the number of a continent.
    is_state: bool
    spellings: frozenset[str]  # folded


def fold(name: str) -> str:
    """Strip a name of case, accents and punctuation, which people leave out."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter) and letter not in ".'’")
    return " ".join(re.findall(r"\w+", bare))


def regions_called(name: str) -> list[Region]:
    """The states, countries and continents of that name, in English or in the user's language."""
    folded = fold(name)
    return [region for region in _regions(language.get()) if folded in region.spellings]


def spellings_of(country: str, state: str) -> set[str]:
    """Every known way to write a country, given by its code, and a state in it."""
    folded = fold(state)
    spellings: set[str] = set()
    for region in _regions(language.get()):
        if region.country == country and (not region.is_state or folded in region.spellings):
            spellings |= region.spellings
    return spellings


@cache
def _regions(language_code: str) -> list[Region]:
    regions = []
    for country, states in STATES.items():
        for state in states.split(","):
            spellings = frozenset(map(fold, state.split("/")))
            regions.append(Region(country, is_state=True, spellings=spellings))
    translated = Locale.parse(language_code).territories
    for country, name in Locale("en").territories.items():
        names = [name, translated.get(country, name), *COUNTRIES.get(country, [])]
        spellings = frozenset(map(fold, names))
        regions.append(Region(country, is_state=False, spellings=spellings))
    return regions
