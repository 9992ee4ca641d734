"""One line an event, with no secret and no message text."""

import logging
import traceback
from collections.abc import Iterable
from pathlib import Path

OURS = ("bot", "tools", "memory")


class SafeFormatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__(datefmt="%Y-%m-%dT%H:%M:%S%z")
        self._secrets = list(secrets)

    def format(self, record: logging.LogRecord) -> str:
        # A library's arguments and an exception's words can quote what a user wrote, so neither is shown.
        ours = record.name.partition(".")[0] in OURS
        line = record.getMessage() if ours else f"{record.name} reported a problem at {record.filename}:{record.lineno}"
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)[-4:]
            places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
            line += f" ({type(error).__name__} at {places})"
        for secret in self._secrets:
            line = line.replace(secret, "[secret]")
        return f"{self.formatTime(record, self.datefmt)} {record.levelname} {' '.join(line.splitlines())}"


def start_logging(secrets: Iterable[str], level: int) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(SafeFormatter(secrets))
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in OURS:
        logging.getLogger(name).setLevel(level)
