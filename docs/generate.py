"""Writes the reference pages from the code: uv run python -m docs.generate"""

from collections.abc import Sequence
from pathlib import Path

import docstring_parser

from bot.commands.help import menu
from bot.config import Settings, all_settings
from bot.features import all_features
from tools.discovery import built_in_tools
from tools.kit.commands import Command
from tools.subjects import settings_sections

NOTE = "<!-- Generated from the code by docs/generate.py. -->"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---"] * len(header)
    return "\n".join(table_line(cells) for cells in [header, rule, *rows])


def table_line(cells: Sequence[str]) -> str:
    escaped = [cell.replace("|", "\\|").replace("\n", "<br>") for cell in cells]
    return f"| {' | '.join(escaped)} |"


def settings_page() -> str:
    fields = all_settings().model_fields
    rows = []
    for section in (Settings, *settings_sections()):
        for setting in docstring_parser.parse_from_object(section).params:
            field = fields.get(setting.arg_name)
            if not field:
                continue
            default = "" if field.default in (None, []) else f"`{field.default}`"
            meaning = " ".join(setting.description.split())  # A docstring may wrap.
            rows.append([f"`{setting.arg_name.upper()}`", default, meaning])
    about = (
        "Settings come from the environment, or from `.env` in the folder where you run `scrubjay`. "
        "The environment wins, an empty value counts as unset, and a change takes effect at the next start."
    )
    return f"# Settings\n\n{about}\n\n{table(['Name', 'Default', 'Meaning'], rows)}"


def only_for(command: Command) -> str:
    if command.owner_only:
        return "owner, in private"
    if command.private:
        return "in private"
    return ""


def commands_page() -> str:
    registry = all_features(all_settings().model_construct()).registry
    commands = menu(registry, private=True, owner=True)
    rows = [[f"`/{command.name}`", command.summary, only_for(command)] for command in commands]
    about = (
        "All of these work while every model is down, but for `/translate` and a `/remind` phrase that is handed to "
        "the agent. In a group, address them to the bot, as Telegram's menu does: `/help@your_bot`."
    )
    return f"# Commands\n\n{about}\n\n{table(['Command', 'What it does', 'Only for'], rows)}"


def tools_page() -> str:
    rows = []
    for tool in built_in_tools():
        required = tool.parameters.get("required", [])
        arguments = [name if name in required else f"{name}?" for name in tool.parameters["properties"]]
        sentences = [tool.description]
        sentences += [f"Needs `{name.upper()}`." for name in tool.needs]
        if tool.needs_account:
            sentences.append(f"In private, after `/connect {tool.needs_account}`.")
        if tool.owner_only:
            sentences.append("For the owner.")
        if tool.approval:
            sentences.append("Waits for a tap.")
        rows.append([f"`{tool.name}({', '.join(arguments)})`", " ".join(sentences), tool.example])
    about = (
        "The agent picks its tools itself, and `/tools` groups those that are on. Each description is the one that "
        "the model reads, and `?` marks an optional argument. To add one, see [Writing a tool](writing-a-tool.md)."
    )
    return f"# Tools\n\n{about}\n\n{table(['Tool', 'What it does', 'Try saying'], rows)}"


def pages() -> dict[Path, str]:
    """The text of each generated page, by its path."""
    texts = {"settings.md": settings_page(), "commands.md": commands_page(), "tools.md": tools_page()}
    return {Path(__file__).with_name(name): f"{NOTE}\n{text}\n" for name, text in texts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
