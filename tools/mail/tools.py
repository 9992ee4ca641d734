"""The tool that sends email."""

from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.tool import tool

from . import smtp
from .composing import compose
from .settings import NEEDS, MailSettings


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
