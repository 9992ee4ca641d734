from typing import TYPE_CHECKING

import typer

from .launch import launch

if TYPE_CHECKING:
    from ..config import Settings


def doctor() -> None:
    """Check the settings and every service, and name each fix."""
    launch(_doctor)


async def _doctor(settings: "Settings") -> None:
    from ..checkup import check_everything

    broken = False
    async for verdict, name, words in check_everything(settings):
        colour = {"ok": "green", "warning": "yellow", "FAILED": "red"}[verdict]
        for line in words.splitlines():
            typer.echo(f"{typer.style(f'{verdict:8}', colour)}{name:16}{line}")
        broken |= verdict == "FAILED"
    if broken:
        raise typer.Exit(1)
