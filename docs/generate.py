"""Writes the reference pages from the code: uv run python -m docs.generate"""

from pathlib import Path

import docstring_parser

from bot.commands.help import menu
from bot.config import Settings, all_settings
from bot.features import all_features
from tools.discovery import built_in_tools
from tools.subjects import settings_sections

NOTE = "<!-- Generated from the code by docs/generate.py. -->"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|").replace("\n", "<br>") for cell in line) + " |" for line in lines
    )


def settings():
    rows = []
    for setting in [
        each
        for section in (Settings, *settings_sections())
        for each in docstring_parser.parse_from_object(section).params
    ]:
        if field := all_settings().model_fields.get(setting.arg_name):
            default = "" if field.default in (None, []) else f"`{field.default}`"
            rows.append([f"`{setting.arg_name.upper()}`", default, setting.description])
    about = (
        "Settings come from the environment, or from `.env` in the folder where you run `scrubjay`. "
        "The environment wins, an empty value counts as unset, and a change takes effect at the next start."
    )
    return f"# Settings\n\n{about}\n\n{table(['Name', 'Default', 'Meaning'], rows)}"


def commands():
    rows = [
        [f"`/{c.name}`", c.summary, "owner, in private" if c.owner_only else "in private" if c.private else ""]
        for c in menu(all_features(all_settings().model_construct()).registry, private=True, owner=True)
    ]
    about = (
        "All of these work while every model is down, but for `/translate` and a `/remind` phrase that is handed to "
        "the agent. In a group, address them to the bot, as Telegram's menu does: `/help@your_bot`."
    )
    return f"# Commands\n\n{about}\n\n{table(['Command', 'What it does', 'Only for'], rows)}"


def tools():
    rows = []
    for tool in built_in_tools():
        required = tool.parameters.get("required", [])
        arguments = ", ".join(name + ("" if name in required else "?") for name in tool.parameters["properties"])
        notes = [f"Needs `{name.upper()}`." for name in tool.needs]
        notes += ["For the owner."] * tool.owner_only + ["Waits for a tap."] * bool(tool.approval)
        rows.append([f"`{tool.name}({arguments})`", " ".join([tool.description, *notes]), tool.example])
    about = (
        "The agent picks its tools itself, and `/tools` shows those that are on. Each description is the one that "
        "the model reads, and `?` marks an optional argument. To add one, see [Writing a tool](writing-a-tool.md)."
    )
    return f"# Tools\n\n{about}\n\n{table(['Tool', 'What it does', 'Try saying'], rows)}"


def pages():
    return {
        Path(__file__).with_name(f"{page.__name__}.md"): f"{NOTE}\n{page()}\n" for page in (settings, commands, tools)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
