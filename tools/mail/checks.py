"""Whether the mail server answers, and accepts the login."""

from tools.kit.checks import check

from .composing import sender_address
from .settings import NEEDS, MailSettings
from .smtp import connected


@check("Email", needs=NEEDS)
async def check_mail(settings: MailSettings) -> str:
    sender = sender_address(settings)
    async with connected(settings) as smtp:
        return f"{smtp.hostname} answers, and mail is sent as {sender}"
