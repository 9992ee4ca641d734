"""Going through a large text or XML file a piece at a time."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import AnyStr


def cut_before(boundary: re.Pattern[AnyStr], pieces: Iterable[AnyStr]) -> Iterator[AnyStr]:
    """Cut the pieces anew, so that each but the first begins at a boundary and can be read by itself."""
    join = boundary.pattern[:0].join
    held: list[AnyStr] = []
    for piece in pieces:
        found = boundary.search(piece) if held else None
        if found:
            held.append(piece[: found.start()])
            yield join(held)
            held = [piece[found.start() :]]
        else:
            held.append(piece)
    if held:
        yield join(held)


def zip_of(parts: dict[str, bytes]) -> io.BytesIO:
    """Pack the parts of a small Office file that stands for a piece of a large one."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    file.seek(0)
    return file
