"""Every subcommand and its arguments. Each imports its work only when it runs, so that --help is instant."""

from pathlib import Path
from typing import Annotated, Literal

import typer

main = typer.Typer(
    help="Scrubjay, a personal assistant in Telegram. With no command, it sets itself up and runs.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
memory = typer.Typer(no_args_is_help=True)
main.add_typer(memory, name="memory", help="Import into a user's memory, or search it.")
User = Annotated[int, typer.Option(min=1, max=2**53, metavar="ID", help="The user's Telegram id.")]


@main.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    from .run import wants_setup, wants_terminal

    if wants_setup():
        setup()
    if wants_terminal():
        chat()
    else:
        run()


@main.command()
def run() -> None:
    """Run the Telegram bot."""
    from .run import run

    run()


@main.command()
def chat() -> None:
    """Chat in this terminal, as the owner. Lines can be piped in."""
    from .chat import chat

    chat()


@main.command()
def setup(part: Annotated[Literal["google"] | None, typer.Argument(help="google: for Google Calendar")] = None) -> None:
    """Ask for the bot token and the model, and write .env."""
    from .setup import setup, setup_google

    if part:
        setup_google()
    else:
        setup()


@main.command()
def doctor() -> None:
    """Check the settings and every service, and name each fix."""
    from .doctor import doctor

    doctor()


@main.command()
def eval(
    model: Annotated[str, typer.Option(help="By default, the first of CHAT_MODELS.")] = "",
    only: Annotated[list[str] | None, typer.Option(help="A kind or a case. Can be repeated.")] = None,
    at_least: Annotated[float, typer.Option(help="Exit with 1 below this percentage.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print every case as JSON.")] = False,
) -> None:
    """Check a model on fixed cases. It takes about 120 requests, and touches none of your data."""
    from .eval import evaluate

    evaluate(model, set(only or []), at_least, as_json)


@main.command()
def backup(file: Annotated[Path, typer.Argument(help="The zip file to write.", dir_okay=False)]) -> None:
    """Copy all data into one file. The bot can keep running."""
    from .backup import back_up

    back_up(file)


@main.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from scrubjay backup.", exists=True, dir_okay=False)],
) -> None:
    """Load a backup into an empty database, SQLite or PostgreSQL."""
    from .restore import restore

    restore(file)


@memory.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    user: User,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="For a chat whose dates can be read both ways.")
    ] = None,
) -> None:
    """Read JSON Lines, Markdown or text notes, or an export of ChatGPT, Claude, Telegram or WhatsApp."""
    from .memory import import_file

    import_file(file, user, day_first)


@memory.command()
def search(
    user: User,
    query: Annotated[list[str] | None, typer.Argument(help="Without it, one query a line on standard input.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, metavar="N")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print one array for each query.")] = False,
) -> None:
    """Rank memories as a turn does, without leaving out those that seem unrelated."""
    from .memory import search

    search(user, " ".join(query or []), limit, as_json)
