"""scrubjay doctor, whose checks are in bot/checkup.py."""

import typer

from bot.config import Settings
from bot.doctor import check_everything

from .launch import launched


@launched
async def doctor(settings: Settings) -> None:
    broken = False
    async for verdict, name, words in check_everything(settings):
        colour = {"ok": "green", "warning": "yellow", "FAILED": "red"}[verdict]
        for line in words.splitlines():
            typer.echo(f"{typer.style(f'{verdict:8}', colour)}{name:16}{line}")
        broken |= verdict == "FAILED"
    if broken:
        raise typer.Exit(1)
