"""scrubjay doctor, whose checks are in bot/doctor.py."""

import typer

from bot.config import Settings
from bot.doctor import check_everything

from .launch import launched

COLOURS = {"ok": "green", "warning": "yellow", "FAILED": "red"}


@launched
async def doctor(settings: Settings) -> None:
    broken = False
    async for verdict, name, words in check_everything(settings):
        label = typer.style(f"{verdict:8}", COLOURS[verdict])
        for line in words.splitlines():
            typer.echo(f"{label}{name:16}{line}")
        if verdict == "FAILED":
            broken = True
    if broken:
        raise typer.Exit(1)
