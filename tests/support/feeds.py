"""Open-Meteo and Yahoo Finance."""

import time
from datetime import UTC, datetime, timedelta

from .server import Status

PLACES = [
    ("Lisbon", "Lisbon", "Portugal", "PT", "Europe/Lisbon", 38.72, -9.13, None),
    ("Springfield", "Missouri", "United States", "US", "America/Chicago", 37.22, -93.3, 170_000),
    ("Springfield", "Oregon", "United States", "US", "America/Los_Angeles", 44.05, -123.02, 61_000),
    ("Osaka", "Osaka", "Japan", "JP", "Asia/Tokyo", 34.69, 135.5, 2_750_000),
]
FIELDS = ("name", "admin1", "country", "country_code", "timezone", "latitude", "longitude", "population")
REGION_CODES = {"Oregon": "OR", "Texas": "TX", "Maine": "ME", "New York": "NY", "Geneva": "GE"}
DAY = 86400


class Feeds:
    def __init__(self, server):
        self.failure = None
        self.wait = 0
        self.requests = []
        # The name, the currency, and the daily closes that end with the latest price.
        self.shares = {"ACME": ("Acme Anvils", "USD", [90, 95, 100, 110]), "TEA.L": ("Tea Ltd", "GBp", [250, 260.5])}
        self.places = list(PLACES)
        self.other_names = {}
        self.quoted_at = int(time.time())
        routes = {
            "/v1/search": self._places,
            "/v1/forecast": self._forecast,
            "/v8/finance/chart/(.+)": self._chart,
            "/v1/finance/search": self._search,
        }
        for pattern, route in routes.items():
            server.routes[pattern] = self._unreliable(route)

    def _unreliable(self, route):
        """Make a route record its requests, and obey `wait` and `failure`."""

        def answer(request, *groups):
            self.requests.append(request)
            time.sleep(self.wait)
            if self.failure:
                raise self.failure
            return route(request.query, *groups)

        return answer

    def _places(self, query):
        """Search by a name's beginning, within one whole region if that follows a comma. Empty fields are left out."""
        name, _comma, region = (part.strip().lower() for part in query["name"].partition(","))
        name = self.other_names.get(name, name)
        found = []
        for place in self.places:
            regions = [each.lower() for each in (*place[1:4], REGION_CODES.get(place[1])) if each]
            is_called_so = place[0].lower() == name or (len(name) > 2 and place[0].lower().startswith(name))
            if is_called_so and (not region or region in regions):
                found.append({field: value for field, value in zip(FIELDS, place, strict=True) if value})
        if not found:
            return {}
        return {"results": found[: int(query.get("count", 10))]}

    def _forecast(self, query):
        """18 °C and overcast everywhere, with no figure for rain on the last day."""
        degrees = 64.4 if query.get("temperature_unit") == "fahrenheit" else 18.0
        midnight = datetime.now(UTC).replace(hour=0, minute=0)
        days = int(query["forecast_days"])

        def figure(name):
            if "temperature" in name:
                return degrees
            return 3 if "code" in name else 20

        def figures(block):
            return {name: figure(name) for name in query.get(block, "").split(",")}

        hours = [f"{midnight + timedelta(hours=n):%Y-%m-%dT%H:%M}" for n in range(24 * days)]
        hourly = {name: [value] * len(hours) for name, value in figures("hourly").items()}
        daily = {name: [value] * days for name, value in figures("daily").items()}
        for name, values in daily.items():
            if "precip" in name:
                values[-1] = None
        nearest = min(self.places, key=lambda place: abs(place[6] - float(query["longitude"])))
        return {
            "timezone": nearest[4],
            "current": {"time": f"{datetime.now(UTC):%Y-%m-%dT%H:00}", **figures("current")},
            "hourly": {"time": hours, **hourly},
            "daily": {"time": [hour[:10] for hour in hours[::24]], **daily},
        }

    def _chart(self, query, symbol):
        if symbol not in self.shares:
            raise Status(404, {"chart": {"result": None, "error": {"code": "Not Found"}}})
        name, currency, closes = self.shares[symbol]
        meta = {"symbol": symbol, "longName": name, "currency": currency, "gmtoffset": 0, "chartPreviousClose": 1}
        meta |= {"regularMarketPrice": closes[-1], "regularMarketTime": self.quoted_at}
        times = [self.quoted_at - DAY * back for back in reversed(range(len(closes)))]
        if query.get("range") == "max":  # Monthly bars, whatever the interval.
            times = times[::-30][::-1]
            closes = closes[::-30][::-1]
        elif "range" not in query:
            start = int(query["period1"])
            end = int(query["period2"])
            if end - start > 100 * 365 * DAY:
                raise Status(422, {"chart": {"result": None, "error": {"code": "Unprocessable Entity"}}})
            closes = [close for at, close in zip(times, closes, strict=True) if start <= at < end]
            times = [at for at in times if start <= at < end]
        return {"chart": {"result": [{"meta": meta, "timestamp": times, "indicators": {"quote": [{"close": closes}]}}]}}

    def _search(self, query):
        words = query["q"].lower()
        symbols = [symbol for symbol, (name, _currency, _closes) in self.shares.items() if words in name.lower()]
        return {"quotes": [{"symbol": symbol} for symbol in symbols]}
