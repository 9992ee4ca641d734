"""The length of a day, and the years that the calendar covers."""

from datetime import timedelta

DAY = timedelta(days=1)
DAY_SECONDS = DAY.total_seconds()
FIRST_YEAR = 1800
LAST_YEAR = 2999
