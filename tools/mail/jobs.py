"""The job that checks watched mailboxes, and the kind that their watches have on the schedule."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Sequence

from tools.kit.jobs import Runtime, job
from tools.kit.language import N_
from tools.schedule import api as schedule
from tools.schedule.entry import Entry
from tools.schedule.kinds import Kind
from tools.schedule.settings import ScheduleSettings

from . import store
from .ringing import check_mailbox
from .store import Mailbox
from .troubles import MailTrouble
from .watches import MAIL_WATCH

log = logging.getLogger(__name__)
STAGGER_SECONDS = 0.05  # Between the starts of two checks, so that their threads do not crowd out the event loop.
MAIL_WATCH_KIND = Kind(
    MAIL_WATCH, "✉️", limit=25, change_refusal=N_("To change a mail watch, cancel it and set another.")
)


@job("Watching mail")
async def watch_mailboxes(runtime: Runtime) -> None:
    """Start a check of each watched mailbox in each round. No round waits for one, so a slow server delays no other."""
    settings = runtime.services.settings.section(ScheduleSettings)
    checks: dict[int, asyncio.Task[None]] = {}
    try:
        while True:
            checks = {mailbox_id: check for mailbox_id, check in checks.items() if not check.done()}
            for mailbox, entries in await _watched(runtime):
                if mailbox.id not in checks:
                    checks[mailbox.id] = asyncio.create_task(_check(runtime, mailbox, entries))
                    await asyncio.sleep(STAGGER_SECONDS)
            await asyncio.sleep(settings.watch_interval_seconds)
    finally:
        for check in checks.values():
            check.cancel()
        await asyncio.gather(*checks.values(), return_exceptions=True)


async def _watched(runtime: Runtime) -> list[tuple[Mailbox, list[Entry]]]:
    """Each mailbox whose user has watches, with those."""
    by_user = defaultdict(list)
    for entry in await schedule.list_untimed(runtime.db, MAIL_WATCH):
        by_user[entry.scope].append(entry)
    if not by_user:
        return []
    return [(mailbox, by_user[mailbox.user]) for mailbox in await store.mailboxes_of_users(runtime.db, list(by_user))]


async def _check(runtime: Runtime, mailbox: Mailbox, entries: Sequence[Entry]) -> None:
    try:
        await check_mailbox(runtime, mailbox, entries)
    except MailTrouble as error:
        if error.trouble is not mailbox.trouble:
            log.warning("The mailbox with id %d was not checked: %s", mailbox.id, error.trouble)
    except Exception:
        log.exception("Checking the mailbox with id %d failed", mailbox.id)
