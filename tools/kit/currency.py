"""The currency of the place where a user is."""

from zoneinfo import ZoneInfo

from babel.core import get_global
from babel.numbers import get_territory_currencies


def local_currency(zone: ZoneInfo | None) -> str | None:
    """The ISO code of the currency in the country that has this time zone."""
    territory = get_global("zone_territories").get(zone.key) if zone else None
    return next(iter(get_territory_currencies(territory)), None) if territory else None
