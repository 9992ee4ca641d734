"""The message that ends a turn: the model's answer with the app's remarks, or why there is none."""

from collections.abc import Sequence

from bot import questions
from bot.agent.failures import repeated_failure
from bot.commands.retry import Retry
from bot.commands.settings import SetHome
from bot.models.base import ModelError, Trouble, Turn
from bot.request import Request
from tools.kit.language import N_, _
from tools.kit.messages import Button, Outgoing
from tools.kit.results import Outcome
from tools.kit.toolbox import Toolbox

from .limits import quota_reset

LONGEST_REASON = 300
TOO_SLOW = N_("My model did not finish its answer in time. Reminders and commands still work.")
TROUBLES = {
    Trouble.CREDIT: N_(
        "My model's prepaid credit is spent, which the bot's owner has to fix. Reminders and commands still work."
    ),
    Trouble.STALLED: TOO_SLOW,
    Trouble.SILENT: TOO_SLOW,
    Trouble.BUSY: N_("I cannot reach my model, or it is overloaded. Reminders and commands still work."),
    Trouble.MINUTE_QUOTA: N_("My model's quota is used up for a few minutes. Reminders and commands still work."),
    Trouble.DAY_QUOTA: N_("My model's quota is used up until {reset}. Reminders and commands still work."),
    Trouble.KEY: N_("My model refuses this bot's key, which its owner has to fix. Reminders and commands still work."),
    Trouble.RETIRED: N_("My model is no longer offered, which the bot's owner has to fix."),
    Trouble.TOO_LONG: N_("That is too long for my model. Please send it in smaller parts."),
    Trouble.MEDIA: N_("My model cannot take that kind of file. Please put it in words."),
    Trouble.REQUEST: N_("My model refused that request. Try other words, or /new."),
}
SHORTFALLS = {
    "cut": N_("The answer was cut off at the model's length limit."),
    "withheld": N_("The model's provider withheld this answer, or the rest of it."),
}


def answered(request: Request, turn: Turn, problems: Sequence[str], *, stopped: bool) -> Outgoing:
    """The answer as far as it got. `problems` are those with the message's attachments."""
    incoming = request.incoming
    private = request.ctx.viewer.private
    remarks = list(problems)
    failure = "" if request.ctx.quiet_task else what_kept_failing(request.runtime.toolbox, turn)
    shortfall = _("Stopped.") if stopped else _shortfall(turn)
    if failure:
        remarks.append(f"⚠️ {failure}")
    if shortfall and (stopped or turn.answer or not failure):  # With no answer, the failure says it all.
        remarks.append(shortfall)
    remarks += _credits(request.runtime.toolbox, turn)
    reply = Outgoing("\n".join(remarks), markdown=turn.answer)
    if not request.ctx.user.zone and turn.has(Outcome.NEEDS_ZONE):
        questions.ask(request, "zone", incoming, typed=turn.steps[-1].by_app)
        reply.ask_location = private
    elif incoming.location and private and not incoming.outside:
        reply.buttons = [[SetHome.near(*incoming.location).button("🏠 " + _("Set as home"))]]
    return reply


def failed(request: Request, error: ModelError) -> Outgoing:
    """Why the model gave no answer, with Retry unless the same message would fail again."""
    reason = _(TROUBLES[error.trouble], reset=quota_reset(request.ctx.user))
    if error.trouble in (Trouble.TOO_LONG, Trouble.MEDIA):
        return Outgoing(reason)
    return Outgoing(reason, _retry_button(request))


def what_kept_failing(toolbox: Toolbox, turn: Turn) -> str:
    """The failure that ended a turn's calling, if one did, with its reason if that was written for users."""
    call = repeated_failure(toolbox, turn)
    if not call or not call.result:
        return ""
    if call.name not in toolbox.tools:
        return _("My model kept asking for a tool that I do not have, so I stopped it. /tools shows what I can do.")
    gave_up = _("My tool {tool} kept failing, so I stopped trying.", tool=call.name)
    if call.result.suits_user:
        return f"{gave_up} {call.result.for_user[:LONGEST_REASON]}"
    return gave_up


def daily_limit_reason(request: Request) -> str:
    return _(
        "You have reached your daily limit of {limit} messages, until {reset}. Commands still work.",
        limit=request.runtime.settings.daily_message_limit,
        reset=quota_reset(request.ctx.user),
    )


def over_daily_limit(request: Request) -> Outgoing:
    """The refusal. A scheduled task is named and gets Retry, since nobody is there to send it again."""
    reason = daily_limit_reason(request)
    if request.ctx.scheduled:
        return Outgoing(f"🤖 {request.incoming.text}\n{reason}", _retry_button(request))
    return Outgoing(reason)


def _shortfall(turn: Turn) -> str:
    """What is wrong with a finished turn's answer, if anything is."""
    finish = turn.steps[-1].finish
    if finish in SHORTFALLS:
        return _(SHORTFALLS[finish])
    has_answer = turn.answer or turn.has(Outcome.ANSWERED)
    if finish == "slip" or not has_answer:
        return _("My model gave no usable answer. Please try again, perhaps in other words.")
    return ""


def _credits(toolbox: Toolbox, turn: Turn) -> list[str]:
    """The credit of each source that gave the turn a result, once."""
    used = {call.name for call in turn.calls if call.result and not call.result.failed}
    lines = [_(tool.credit) for tool in toolbox.tools.values() if tool.credit and tool.name in used]
    return list(dict.fromkeys(lines))


def _retry_button(request: Request) -> list[list[Button]]:
    return [[Retry(request.entry.id).button(_("Retry"))]]
