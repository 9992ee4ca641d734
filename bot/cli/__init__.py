"""The command line. Each subcommand imports what it needs when it runs, so that --help is instant."""

import importlib
import pkgutil

import typer

from . import run

app = typer.Typer(
    help="Scrubjay, a personal assistant in Telegram. With no command, it sets itself up and runs.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback(invoke_without_command=True)(run.default)
for _module in pkgutil.iter_modules(__path__):
    _command = getattr(importlib.import_module(f"{__name__}.{_module.name}"), _module.name)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_module.name)
    elif _module.name != "launch":
        app.command(_module.name)(_command)


def main() -> None:
    app()
