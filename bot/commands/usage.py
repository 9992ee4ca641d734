"""/usage."""

from datetime import date, timedelta

from bot.request import Request
from bot.usage import Spending, spent_by_model, spent_by_person
from memory.ledger import quota_day
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _


@command("usage", N_("Model requests and tokens used"), private=True)
async def show_usage(request: Request) -> Reply:
    """Show the owner what everyone has spent, and anyone else their own share."""
    runtime = request.runtime
    user = request.ctx.user
    await runtime.ledger.flush()
    today = quota_day()
    first_of_30_days = (date.fromisoformat(today) - timedelta(days=29)).isoformat()
    spender = None if user.is_owner else user.id
    paragraphs = [
        _paragraph(_("Today"), await spent_by_model(runtime.db, today, today, spender)),
        _paragraph(_("Last 30 days"), await spent_by_model(runtime.db, first_of_30_days, None, spender)),
    ]
    if user.is_owner:
        paragraphs.append(_paragraph(_("Today, by person"), await spent_by_person(runtime.db, today)))
    else:
        used = runtime.ledger.turns_today(user.id)
        limit = runtime.settings.daily_message_limit
        paragraphs.append(_("Messages to the assistant today: {used} of {limit}", used=used, limit=limit))
    return "\n\n".join(paragraphs)


def _paragraph(title: str, spendings: list[Spending]) -> str:
    lines = [title]
    for spending in spendings:
        amounts = _("requests {requests}, tokens {tokens}", requests=spending.requests, tokens=spending.tokens)
        lines.append(f"• {spending.name or _('shared')}: {amounts}")
    if not spendings:
        lines.append(_("Nothing yet."))
    return "\n".join(lines)
