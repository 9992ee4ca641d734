"""Asking a user where they are, and finishing what had to wait for the answer."""

import time
from dataclasses import replace
from typing import Any, Literal

from sqlalchemy import update

from bot.delivery.inbox import INCOMING, encode
from bot.messages import Incoming
from bot.request import Request
from memory.store.database import Transaction
from memory.store.tables import users
from memory.transcripts import stock_phrase
from tools.kit.errors import ToolError
from tools.kit.messages import Outgoing
from tools.places.choice import PlaceUnclear, choose_place, names_a_place
from tools.places.search import place_at
from tools.preferences.saving import at_home, in_zone, save_settings, zone_named

OPEN_SECONDS = 15 * 60
LONGEST_ANSWER = 80
MOST_WAITING, WAITING_SECONDS = 10, 86400
SETTING_NAMES = {"zone": "time zone", "home": "home"}
RESUMED = stock_phrase("Asked again by the app now that the time zone is known. Do only what is not done yet.")


def ask(request: Request, about: Literal["zone", "home"], waiting: Incoming | None = None, typed: bool = True) -> None:
    """Note the question that the reply asks. With `typed`, the next message may be a town's name in answer."""
    question: dict[str, Any] = {"about": about, "at": time.time(), "chat": [*request.ctx.chat], "typed": typed}
    question["waiting"] = [encode(each) for each in (*_waiting(request), waiting) if each][-MOST_WAITING:]
    request.with_reply.append(lambda tx: _store(tx, request, question))


def ask_again(request: Request, about: Literal["zone", "home"], unclear: PlaceUnclear) -> Outgoing:
    """Ask which place was meant. The requests that waited for the answer go on waiting."""
    ask(request, about)
    # An answer such as "the second one" goes to the agent.
    request.tell_model(f"The user was setting their {SETTING_NAMES[about]}, and the app asked: {unclear.for_user()}")
    return Outgoing(unclear.for_user(), ask_location=request.ctx.viewer.private)


async def take_answer(request: Request) -> bool:
    """Save what this message says in answer to an open question, or ask again. False if it is no answer."""
    ctx, incoming, question = request.ctx, request.incoming, _open(request)
    if not question or incoming.outside or incoming.kind != "message":
        return False
    if incoming.location and ctx.viewer.private:
        await save_settings(ctx, **at_home(await place_at(ctx, *incoming.location)))
        return True
    text = request.text.rstrip(".!")
    if not question["typed"] or not 2 < len(text) <= LONGEST_ANSWER:
        return False
    try:
        if zone := zone_named(text):
            settings = {"timezone": zone}
        elif not await names_a_place(ctx, text):
            return False
        elif question["about"] == "home":
            settings = at_home(await choose_place(ctx, text))
        else:
            settings = await in_zone(ctx, text)
        await save_settings(ctx, **settings)
    except PlaceUnclear as unclear:
        request.also_send(ask_again(request, question["about"], unclear))
    except ToolError:
        return False  # Then it was something else, or it needs the agent to make sense of it.
    return True


async def close(tx: Transaction, request: Request, by_agent: bool) -> None:
    """With each reply: drop a question that is over, and queue again the requests that waited for it."""
    ctx, requests = request.ctx, _waiting(request)
    if not ctx.user.question or (not ctx.user.zone if requests else ctx.user.question["chat"] != [*ctx.chat]):
        return
    for number, waiting in enumerate(requests):
        # In this chat, the agent goes back to its own request by itself.
        if waiting.kind == "command" or not by_agent or waiting.chat != ctx.chat:
            again = replace(waiting, note=RESUMED, edited=False)
            await request.runtime.inbox.put(tx, f"resumed:{request.entry.id}:{number}", again)
    await _store(tx, request, None)


def _waiting(request: Request) -> list[Incoming]:
    stored = map(INCOMING.validate_json, (request.ctx.user.question or {}).get("waiting", []))
    return [waiting for waiting in stored if request.incoming.at - waiting.at < WAITING_SECONDS]


def _open(request: Request) -> dict[str, Any] | None:
    question = request.ctx.user.question
    if question and question["chat"] == [*request.ctx.chat] and request.incoming.at - question["at"] < OPEN_SECONDS:
        return question
    return None


async def _store(tx: Transaction, request: Request, question: dict[str, Any] | None) -> None:
    await tx.execute(update(users).where(users.c.id == request.ctx.user.id).values(question=question))
