"""Searching all of a user's mailboxes."""

import asyncio
from functools import partial
from typing import NotRequired, TypedDict

from tools.kit.child_process import HALF_MEGABYTES, in_child
from tools.kit.context import Context
from tools.kit.emails import ParsedEmail
from tools.kit.errors import ToolError
from tools.kit.times import iso

from . import store
from .folders import INBOX, Matches, RawMail, search_folders
from .message_ids import id_of
from .parsing import read_previews
from .queries import Criteria, criteria_of
from .sessions import in_mailbox
from .store import Mailbox
from .troubles import MailTrouble

MOST_LISTED = 10
SEARCH_SECONDS = 40
YEAR_9000 = 221_845_392_000


class ListedMail(TypedDict):
    id: str
    date: str
    sender: str
    subject: str
    begins: str
    unread: NotRequired[bool]
    folder: NotRequired[str]
    mailbox: NotRequired[str]


class SearchResult(TypedDict):
    messages: list[ListedMail]
    note: NotRequired[str]
    not_searched: NotRequired[list[str]]


async def search_mailboxes(ctx: Context, query: str) -> SearchResult:
    """The newest matches. A mailbox that fails is named, and costs only its own."""
    criteria = criteria_of(query)
    mailboxes = await store.mailboxes_of(ctx, ctx.db)
    outcomes = await asyncio.gather(*(_search(ctx, mailbox, criteria) for mailbox in mailboxes))
    found: list[tuple[Mailbox, RawMail]] = []
    failures = []
    has_more = False
    for mailbox, outcome in zip(mailboxes, outcomes, strict=True):
        if isinstance(outcome, Matches):
            found += [(mailbox, mail) for mail in outcome.newest]
            has_more |= outcome.has_more
        else:
            failures.append(f"{mailbox.name}: {outcome}")
    if len(failures) == len(mailboxes):
        raise ToolError("\n".join(failures) or "The user has no mailbox. /connect adds one.")
    found.sort(key=lambda pair: (pair[1].arrived, pair[1].uid), reverse=True)
    result = SearchResult(messages=await _listed(ctx, found[:MOST_LISTED], names_mailbox=len(mailboxes) > 1))
    if has_more or len(found) > MOST_LISTED:
        result["note"] = "There are older matches. For those, add a word or before:."
    elif not found and query.strip():
        result["note"] = "Every word must occur as written. Try fewer or other words."
    if failures:
        result["not_searched"] = failures
    return result


def written_at(mail: RawMail, email: ParsedEmail) -> float:
    """When a message says that it was written, or else when it arrived."""
    if email.date and 0 < email.date.timestamp() < YEAR_9000:
        return email.date.timestamp()
    return mail.arrived


async def _search(ctx: Context, mailbox: Mailbox, criteria: Criteria) -> Matches | MailTrouble:
    work = partial(search_folders, criteria=criteria, most=MOST_LISTED)
    try:
        return await in_mailbox(ctx, mailbox, work, SEARCH_SECONDS)
    except MailTrouble as trouble:
        return trouble


async def _listed(ctx: Context, found: list[tuple[Mailbox, RawMail]], *, names_mailbox: bool) -> list[ListedMail]:
    if not found:
        return []
    emails = await in_child(read_previews, [mail.content for _mailbox, mail in found], megabytes=HALF_MEGABYTES)
    dated = []
    for (mailbox, mail), email in zip(found, emails, strict=True):
        written = written_at(mail, email)
        listed = ListedMail(
            id=id_of(mailbox, mail),
            date=iso(written // 60 * 60, ctx.user.zone),
            sender=email.sender,
            subject=email.subject,
            begins=email.text,
        )
        if mail.is_unread:
            listed["unread"] = True
        if mail.folder.name != INBOX:
            listed["folder"] = mail.folder.name
        if names_mailbox:
            listed["mailbox"] = mailbox.name
        dated.append((written, listed))
    dated.sort(key=lambda pair: pair[0], reverse=True)
    return [listed for _written, listed in dated]
