"""Which subjects there are. This imports none of them, so that reading the settings stays quick."""

from importlib import import_module
from pathlib import Path

from tools.kit.settings import Names, SettingsSection

FOLDER = Path(__file__).parent
NOT_SUBJECTS = ("kit", "discovery", "subjects")


class PluginSettings(SettingsSection):
    shared_tools: Names = []
    """Tools or MCP servers, otherwise the owner's alone, that every user may use. Separated by commas."""
    plugins_dir: Path | None = None
    """A folder of Python files with tools, commands and jobs of your own."""


def subject_modules(*file_names: str, single_files: bool = True) -> list[str]:
    """The names of these modules in each subject's folder that has them, and of the subjects that are one file."""
    modules = []
    for path in sorted(FOLDER.glob("[!_.]*")):
        if path.stem in NOT_SUBJECTS:
            continue
        if path.is_dir():
            present = [name for name in file_names if (path / f"{name}.py").exists()]
            modules += [f"tools.{path.name}.{name}" for name in present]
        elif single_files and path.suffix == ".py":
            modules.append(f"tools.{path.stem}")
    return modules


def settings_sections() -> list[type[SettingsSection]]:
    sections: list[type[SettingsSection]] = [PluginSettings]
    for name in subject_modules("settings", single_files=False):
        classes = [member for member in vars(import_module(name)).values() if isinstance(member, type)]
        sections += [each for each in classes if issubclass(each, SettingsSection) and each.__module__ == name]
    return sections
