"""/why."""

from bot.agent import history
from bot.models.base import Call, Turn
from bot.request import Request
from tools.facts.display import excerpt, memory_line
from tools.kit.commands import Reply, command
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.results import Outcome

LONGEST_VALUE = 500
MOST_MEMORIES = 15


@command("why", N_("See what went into my last answer"))
async def why(request: Request) -> Reply:
    ctx = request.ctx
    turn = await history.last_trace(ctx.db, ctx.viewer, ctx.chat.topic)
    if not turn:
        return _("I have no record of an answer in this chat.")
    calls = [_told(call) for call in turn.calls] or [_("I used no tools.")]
    return "\n\n".join([await _recalled(ctx, turn), *calls])


async def _recalled(ctx: Context, turn: Turn) -> str:
    """What the turn recalled, the most relevant first, as far as it is still remembered and visible."""
    hits = await ctx.services.memory.read(ctx.viewer, turn.recalled_ids)
    lines = [memory_line(ctx, hit, around=turn.text) for hit in hits]
    if not turn.recalled_ids:  # A trace of schema 0001 has only the prompt's lines.
        lines = turn.recalled
    if not lines:
        return _("I recalled nothing.")
    shown = [_("What I recalled:"), *lines[:MOST_MEMORIES]]
    if len(lines) > MOST_MEMORIES:
        shown.append(_("And {count} more.", count=len(lines) - MOST_MEMORIES))
    return "\n".join(shown)


def _told(call: Call) -> str:
    """Two sentences: what was called, and what came of it."""
    arguments = _in_words(call.arguments)
    if arguments:
        used = _("I used {tool}, with {arguments}.", tool=call.name, arguments=_short(arguments))
    else:
        used = _("I used {tool}.", tool=call.name)
    return f"🔧 {used}\n{_outcome(call)}"


def _outcome(call: Call) -> str:
    result = call.result
    if not result:
        return _("Stopped.")
    if result.failed:
        return _("That did not work: {reason}", reason=_short(result.response["error"]))
    if result.outcome is Outcome.WAITING:
        return _("I asked for your tap first.")
    output = _in_words(result.response["output"])
    if not output:
        return _("It found nothing.")
    return _("It gave me: {result}", result=_short(output))


def _in_words(value: object) -> str:
    """A piece of JSON as running text, without whatever is empty."""
    if isinstance(value, dict):
        fields = {name.replace("_", " "): _in_words(field) for name, field in value.items()}
        return ", ".join(f"{name}: {words}" for name, words in fields.items() if words)
    if isinstance(value, list):
        separator = "; " if any(isinstance(item, dict | list) for item in value) else ", "
        return separator.join(filter(None, map(_in_words, value)))
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    return "" if value is None else str(value)


def _short(text: str) -> str:
    return excerpt(text, LONGEST_VALUE)
