"""The command line. Each subcommand imports what it needs when it runs, so that --help is instant."""

import typer

from . import backup, chat, doctor, eval, memory, restore, run, setup

app = typer.Typer(
    help="Scrubjay, a personal assistant in Telegram. With no command, it sets itself up and runs.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback(invoke_without_command=True)(run.default)
for _command in (run.run, chat.chat, setup.setup, doctor.doctor, eval.eval, backup.backup, restore.restore):
    app.command()(_command)
app.add_typer(memory.memory, name="memory")


def main() -> None:
    app()
