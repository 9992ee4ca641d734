"""Asking a user where they are, and finishing what had to wait for the answer."""

import time
from dataclasses import replace

from memory.store.database import Transaction
from memory.transcripts import stock_phrase
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.messages import Outgoing
from tools.places.choice import PlaceUnclear, choose_place, names_a_place
from tools.places.search import place_at
from tools.preferences.saving import at_home, in_zone, save_settings, zone_named

from .delivery.inbox import encode
from .messages import Incoming
from .request import Request
from .stored_question import Question, Setting, load_question, store_question

OPEN_SECONDS = 15 * 60
LONGEST_ANSWER = 80
MOST_WAITING = 10
WAITING_SECONDS = 86400
SETTING_NAMES = {"zone": "time zone", "home": "home"}
RESUMED = stock_phrase("Asked again by the app now that the time zone is known. Do only what is not done yet.")


def ask(request: Request, about: Setting, waiting: Incoming | None = None, typed: bool = True) -> None:
    """Note the question that the reply asks. With `typed`, the next message may be a town's name in answer."""
    requests = _still_waiting(request, request.question)
    if waiting:
        requests.append(waiting)
    encoded = [encode(each) for each in requests[-MOST_WAITING:]]
    question = Question(about=about, at=time.time(), chat=request.ctx.chat, typed=typed, waiting=encoded)
    request.writes_with_reply.append(lambda tx: store_question(tx, request.ctx.user.id, question))


def ask_again(request: Request, about: Setting, unclear: PlaceUnclear) -> Outgoing:
    """Ask which place was meant. The requests that waited for the answer go on waiting."""
    ask(request, about)
    # An answer such as "the second one" goes to the agent.
    request.tell_model(f"The user was setting their {SETTING_NAMES[about]}, and the app asked: {unclear.for_user()}")
    return Outgoing(unclear.for_user(), ask_location=request.ctx.viewer.private)


async def take_answer(request: Request) -> bool:
    """Save what this message says in answer to an open question, or ask again. False if it is no answer."""
    ctx = request.ctx
    incoming = request.incoming
    question = request.question
    if not question or not _may_answer(request, question):
        return False
    if incoming.location and ctx.viewer.private:
        await save_home_at(ctx, *incoming.location)
        return True
    text = request.text.rstrip(".!")
    if not question.typed or not 2 < len(text) <= LONGEST_ANSWER:
        return False
    try:
        return await _save_typed_answer(ctx, question.about, text)
    except PlaceUnclear as unclear:
        request.also_send(ask_again(request, question.about, unclear))
        return True
    except ToolError:
        return False  # Then it was something else, or it needs the agent to make sense of it.


async def save_home_at(ctx: Context, latitude: float, longitude: float) -> None:
    place = await place_at(ctx, latitude, longitude)
    await save_settings(ctx, **at_home(place))


async def close_if_over(tx: Transaction, request: Request, by_agent: bool) -> None:
    """Drop a question that this reply ends, and queue again the requests that waited for it."""
    ctx = request.ctx
    zone_is_new = ctx.user.zone and not request.had_zone
    if not request.question and not zone_is_new:
        return
    # It is read again, since a Forget may have taken it, or a command that passed this turn may have asked it.
    question = await load_question(tx, ctx.user.id)
    if not question:
        return
    requests = _still_waiting(request, question)
    if requests and not ctx.user.zone:
        return
    if not requests and question.chat != ctx.chat:
        return
    for number, waiting in enumerate(requests):
        # In this chat, the agent goes back to its own request by itself.
        if waiting.kind == "command" or not by_agent or waiting.chat != ctx.chat:
            again = replace(waiting, note=RESUMED, edited=False)
            await request.runtime.inbox.put(tx, f"resumed:{request.entry.id}:{number}", again)
    await store_question(tx, ctx.user.id, None)


def _may_answer(request: Request, question: Question) -> bool:
    """Whether this is a message of the user's own, in the question's chat and in time."""
    incoming = request.incoming
    if incoming.outside or incoming.kind != "message" or incoming.pieces > 1:
        return False
    return question.chat == request.ctx.chat and incoming.at - question.at < OPEN_SECONDS


async def _save_typed_answer(ctx: Context, about: Setting, text: str) -> bool:
    """Save the zone or the place that the text names. False if it names neither."""
    zone = zone_named(text)
    if zone:
        await save_settings(ctx, timezone=zone)
    elif not await names_a_place(ctx, text):
        return False
    elif about == "home":
        place = await choose_place(ctx, text)
        await save_settings(ctx, **at_home(place))
    else:
        await save_settings(ctx, **await in_zone(ctx, text))
    return True


def _still_waiting(request: Request, question: Question | None) -> list[Incoming]:
    """The question's requests that are not too old to be resumed."""
    if not question:
        return []
    return [waiting for waiting in question.waiting_requests() if request.incoming.at - waiting.at < WAITING_SECONDS]
