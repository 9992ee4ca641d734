"""What the hosts' builders need of the repository."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_a_push_to_heroku_holds_only_one_package_managers_file():
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a clone")
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "uv.lock", "requirements.txt"]
    listed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if listed.returncode:
        pytest.skip("git cannot read this clone")
    assert listed.stdout.split() == ["requirements.txt"]
