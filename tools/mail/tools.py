"""The tools that send email, and that search, read and watch a user's mailboxes."""

from tools.kit.abilities import Ability
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.results import ToolResult
from tools.kit.spaces import in_space
from tools.kit.tool import tool
from tools.schedule.display import ShownEntry

from . import smtp
from .composing import compose
from .reading import ShownMail, read_text, store_attachment
from .searching import SearchResult, search_mailboxes
from .settings import NEEDS, MailSettings
from .store import MAIL
from .watches import add_watch

READING = Ability("search_mail", "📬", N_("Your mail"), N_("Has the school written?"))
SENDING = Ability("send_email", "✉️", N_("Sending email"), N_("Email that to me@example.com"))


async def _card(ctx: Context, recipient: str, subject: str, body: str) -> str:
    settings = ctx.settings_of(MailSettings)
    smtp.parse_server(settings)  # A bad SMTP_URL is reported before the tap.
    message = compose(settings, recipient, subject, body)
    card = N_("Send this email?\nFrom: {sender}\nTo: {to}\nSubject: {subject}")
    heading = _(card, sender=message["From"], to=message["To"], subject=message["Subject"])
    return f"✉️ {heading}\n\n{body}"


@tool(
    example=N_("Email team@example.com that I will be ten minutes late."),
    needs=NEEDS,
    owner_only=True,
    approval=_card,
    confirm=N_("Send"),
    timeout=90,
)
async def send_email(ctx: Context, recipient: str, subject: str, body: str) -> str:
    """Send a plain-text email. The app shows it to the user for approval, so do not ask first.

    Args:
        recipient: Addresses, separated by commas.
    """
    settings = ctx.settings_of(MailSettings)
    message = compose(settings, recipient, subject, body)
    refused = await smtp.send(settings, message)
    reached = [address.addr_spec for address in message["To"].addresses if address.addr_spec not in refused]
    lines = [_("Email sent to {to}: {subject}", to=", ".join(reached), subject=message["Subject"])]
    if refused:
        lines.append(_("The mail server refused these addresses: {to}", to=", ".join(refused)))
    return "\n".join(lines)


@tool(
    example=N_("Has the school written this week?"),
    status=N_("Searching your mail"),
    needs_account=MAIL,
    outside=True,
    timeout=75,
)
async def search_mail(ctx: Context, query: str = "") -> SearchResult:
    """Search the user's email, newest first.

    Args:
        query: A word or two that must all occur, from:, to:, subject:, after:YYYY-MM-DD, before:, is:unread. Omit
            for the latest.
    """
    return await search_mailboxes(ctx, query)


@tool(
    example=N_("Put the dates from the school's email in the calendar."),
    status=N_("Reading the email"),
    needs_account=MAIL,
    outside=True,
    words=(),
    timeout=150,
)
async def read_mail(ctx: Context, id: str, part: int = 1, attachment: str = "", space: str = "") -> ShownMail | str:
    """Read an email, or store its named attachment as a file in space. An .ics goes into the calendar."""
    if attachment:
        return await store_attachment(in_space(ctx, space), id, attachment)
    return await read_text(ctx, id, part)


@tool(example=N_("Tell me when the school writes."), needs_account=MAIL, timeout=45)
async def watch_mail(ctx: Context, query: str = "") -> ToolResult[ShownEntry]:
    """Ring for each new email that matches a search_mail query, until cancelled like a reminder."""
    return await add_watch(ctx, query)
