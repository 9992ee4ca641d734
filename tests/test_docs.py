import re
from pathlib import Path

import pytest

from bot.config import Settings, all_settings
from docs.generate import pages
from tools.subjects import settings_sections

ROOT = Path(__file__).parents[1]


def test_the_reference_pages_match_the_code():
    stale = [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run: uv run python -m docs.generate"


def test_every_setting_is_explained_and_the_example_names_only_real_ones():
    names = {name.upper() for name in all_settings().model_fields}
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    explained = set(re.findall(r"^\| `(\w+)`", page, re.M))
    assert explained == names
    example = (ROOT / ".env.example").read_text()
    in_example = set(re.findall(r"^#?(\w+)=", example, re.M))
    assert in_example <= {*names, "EXTRAS"}


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+\.md)[#)]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_no_two_sections_share_a_setting():
    names = [name for section in (Settings, *settings_sections()) for name in section.model_fields]
    assert len(names) == len(set(names))
