"""Logging: one line an event, with no secret and no message text."""

import logging
import traceback
from collections.abc import Iterable
from pathlib import Path

OUR_PACKAGES = ("bot", "tools", "memory")


class SafeFormatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__(datefmt="%Y-%m-%dT%H:%M:%S%z")
        self._secrets = list(secrets)

    def format(self, record: logging.LogRecord) -> str:
        # A library's arguments and an exception's words can quote what a user wrote, so neither is shown.
        package = record.name.partition(".")[0]
        if package in OUR_PACKAGES:
            line = record.getMessage()
        else:
            line = f"{record.name} reported a problem at {record.filename}:{record.lineno}"
        error = record.exc_info[1] if record.exc_info else None
        if error:
            line += f" ({type(error).__name__} at {_where_raised(error)})"
        for secret in self._secrets:
            line = line.replace(secret, "[secret]")
        line = " ".join(line.splitlines())
        return f"{self.formatTime(record, self.datefmt)} {record.levelname} {line}"


def _where_raised(error: BaseException) -> str:
    """The files and lines of the last few frames, innermost first."""
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    return " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))


def start_logging(secrets: Iterable[str], level: int) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(SafeFormatter(secrets))
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in OUR_PACKAGES:
        logging.getLogger(name).setLevel(level)
