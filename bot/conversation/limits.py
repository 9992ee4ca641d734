"""A user's daily limit of messages to the agent, and when the day's quotas begin again."""

from bot.request import Request
from memory.ledger import next_quota_day
from tools.kit.context import User
from tools.kit.times import show


def is_over_daily_limit(request: Request) -> bool:
    """Whether this turn would be one too many. The owner has no limit, and a turn that has begun may end."""
    runtime = request.runtime
    user = request.ctx.user
    if user.is_owner or request.entry.progress:
        return False
    # The ledger counts a turn when it ends, and the user may have earlier ones running in other chats.
    running = [entry for entry in runtime.dispatcher.turns() if entry.incoming.user == user.id]
    uncounted = [entry for entry in running if entry.id < request.entry.id and not entry.finished.is_set()]
    return runtime.ledger.turns_today(user.id) + len(uncounted) >= runtime.settings.daily_message_limit


def quota_reset(user: User) -> str:
    """When the next quota day begins, on the user's clock."""
    return show(next_quota_day().timestamp(), user.zone)
