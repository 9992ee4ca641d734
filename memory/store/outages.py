"""Telling a database that is down from a statement that can never succeed."""

import re
import sqlite3

from sqlalchemy import exc

# The database is down, locked or full, so the same work may succeed later. `Database` raises these for nothing else.
UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
SQLITE_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}
# Connection, authorisation, deadlock, resources, a lock, an operator's doing, and the server's own files.
POSTGRES_OUTAGES = ("08", "28", "40", "53", "55P03", "57", "58")


def is_full(error: BaseException) -> bool:
    return isinstance(error, UNAVAILABLE) and bool(re.search("is full|no space|disk i/o", str(error), re.I))


def is_statements_fault(error: BaseException) -> bool:
    """Whether a driver's error is due to the statement, and not to an outage.

    Both drivers also call it operational when a statement passes one of the limits.
    """
    code = getattr(error, "sqlite_errorcode", None)
    if code:
        return code & 0xFF not in SQLITE_OUTAGES
    state = getattr(error, "sqlstate", None)
    if state:
        return not state.startswith(POSTGRES_OUTAGES)
    return False
