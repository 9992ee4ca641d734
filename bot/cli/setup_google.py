"""scrubjay setup google: guiding the host to a service account's key, and checking it."""

import asyncio

import typer

from bot.config import load_settings
from tools.calendar.backends.google_key import read_key
from tools.calendar.backends.protocol import Unreachable
from tools.calendar.checks import check_google
from tools.kit.errors import ToolError

STEPS = """\
Google Calendar needs one key for the whole bot. It is free, and gives access only to calendars that are shared with it.

1. Make a project, with any name: https://console.cloud.google.com/projectcreate
2. With that project chosen, click Enable: https://console.cloud.google.com/apis/library/calendar-json.googleapis.com
3. Click Create service account, give it any name and no role: https://console.cloud.google.com/iam-admin/serviceaccounts
4. Open the new account, and choose Keys, Add key, Create new key, JSON. Your browser saves a file.
"""


def ask_for_key() -> str:
    """Ask for the key's file until Google takes it, and return the key as one line."""
    print(STEPS)
    while True:
        path = typer.prompt("   The path of that file").strip().strip("'\"")
        try:
            key = read_key(path.replace("\\ ", " "))  # A file that is dragged into a terminal comes escaped.
        except ToolError:
            print("   That is not a service account's JSON key.")
            continue
        try:
            print(f"   {asyncio.run(check_google(load_settings(google_service_account=key.text)))}")
        except Unreachable:
            print("   Google is out of reach, so the key is saved unchecked.")
        except ToolError as error:
            print(f"   {error}")
            continue
        return key.text
