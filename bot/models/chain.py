"""Several models as one: each is tried in turn, and one that failed is passed over until it is likely to be back."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from bot.health import MODEL_ERRORS
from memory.ledger import Ledger, next_quota_day
from tools.kit.language import _

from .base import LOCAL, Alarm, Model, ModelError, Prompt, Step, Trouble, Watcher, unwatched
from .deadline import generate_within
from .giving_way import RightOfWay

log = logging.getLogger(__name__)
REST_SECONDS = {
    Trouble.BUSY: 30,
    Trouble.SILENT: 120,
    Trouble.STALLED: 120,
    Trouble.RETIRED: 6 * 3600,
    Trouble.KEY: 60,
    Trouble.CREDIT: 600,
}
SLOW = (Trouble.SILENT, Trouble.STALLED)
NEEDS_OWNER = (Trouble.KEY, Trouble.CREDIT)
BUSY_PAUSES = (1, 2, 4)  # between rounds, when no model has answered
LONGEST_BUSY_WAIT_SECONDS = 12
LONGEST_QUOTA_WAIT_SECONDS = 65
REMOTE_SECONDS = 90  # for all of Gemini's models together
LOCAL_SECONDS = 300  # A processor can take minutes to load a model and read a prompt.
SHORTEST_TRY_SECONDS = 5


@dataclass
class Attempts:
    """What has come of one prompt so far."""

    remote_seconds: float  # that are left
    failed: dict[str, Trouble] = field(default_factory=dict)


class Rest(NamedTuple):
    """Why a model is passed over, and until when on the monotonic clock."""

    trouble: Trouble
    until: float


class Pause(NamedTuple):
    """A wait before the next round, and what the user is shown meanwhile."""

    seconds: float
    status: str


def is_local(model: Model) -> bool:
    return model.name.startswith(LOCAL)


def is_scarce(model: Model) -> bool:
    """Whether a free key has only a few requests a day for it: 20 for Flash, against 500 for Flash-Lite."""
    return not is_local(model) and "lite" not in model.name


class Chain:
    name = "chain"

    def __init__(self, models: Sequence[Model], ledger: Ledger, daily_quota: int, alarm: Alarm) -> None:
        self.models = list(models)
        self._ledger = ledger
        self._daily_quota = daily_quota
        self._alarm = alarm
        self._right_of_way = RightOfWay()
        self._resting: dict[str, Rest] = {}
        self._alarmed: set[Trouble] = set()
        self._refused: set[str] = set()  # The models that refused the key or its credit, until one of them answers.

    async def generate(self, prompt: Prompt, watch: Watcher = unwatched) -> Step:
        """Ask the models round after round, until one answers or no wait is worth it."""
        began = time.monotonic()
        busy_pauses = iter(BUSY_PAUSES)
        attempts = Attempts(REMOTE_SECONDS)
        models = self._background_models() if prompt.background else list(self.models)
        candidates = self._order_for_retry(models) if prompt.insist else self._worth_trying(models)
        while True:
            step = await self._first_answer(candidates, prompt, watch, attempts)
            if step:
                return step
            failed = attempts.failed
            # Those that refused this one request would refuse it again.
            models = [model for model in models if self._trouble(model) or model.name not in failed]
            successor = await self.successor() if failed else None
            if successor:
                models.append(successor)
                self.models.append(successor)
            else:
                pause = self._next_pause(models, time.monotonic() - began, next(busy_pauses, None))
                too_slow = any(trouble in SLOW for trouble in failed.values())
                if pause is None or too_slow or prompt.background:
                    raise self._give_up(models, failed, prompt.background)
                watch("", pause.status)
                await asyncio.sleep(pause.seconds)
            candidates = self._worth_trying(models)

    def sure_history(self) -> float:
        models = self._worth_trying(self.models) or self.models
        return models[0].sure_history()

    async def successor(self) -> Model | None:
        """Find a model that is new to the chain, once all of its own are retired."""
        if not all(self._trouble(model) is Trouble.RETIRED for model in self.models):
            return None
        try:
            found = await self.models[-1].successor()
        except ModelError:
            return None
        if found and all(found.name != model.name for model in self.models):
            return found
        return None

    async def _first_answer(
        self, models: Sequence[Model], prompt: Prompt, watch: Watcher, attempts: Attempts
    ) -> Step | None:
        """Ask one at a time, so that a slow day spends no more quota than a quick one."""
        for model in models:
            out_of_time = attempts.remote_seconds < min(SHORTEST_TRY_SECONDS, REMOTE_SECONDS)
            out_of_credit = Trouble.CREDIT in attempts.failed.values()
            if not is_local(model) and (out_of_time or out_of_credit):
                continue
            seconds = LOCAL_SECONDS if is_local(model) else attempts.remote_seconds
            asked = time.monotonic()
            try:
                return await self._ask_in_turn(model, prompt, watch, seconds)
            except ModelError as error:
                attempts.failed[model.name] = error.trouble
                self._rest(model, error)
                watch("")
                if error.trouble is Trouble.STALLED:
                    break
            if not is_local(model):
                attempts.remote_seconds -= time.monotonic() - asked
        return None

    async def _ask_in_turn(self, model: Model, prompt: Prompt, watch: Watcher, seconds: float) -> Step:
        ask = partial(self._ask, model, prompt, watch, seconds)
        if not is_local(model):
            return await ask()
        if prompt.background:
            return await self._right_of_way.in_background(ask)
        return await self._right_of_way.for_user(ask)

    async def _ask(self, model: Model, prompt: Prompt, watch: Watcher, seconds: float) -> Step:
        """Ask one model. A prompt that is too long gets one more try, with no history and half of the memories."""
        try:
            step = await generate_within(model, prompt, watch, seconds)
        except ModelError as error:
            recalled = prompt.turn.recalled
            if error.trouble is not Trouble.TOO_LONG or not (prompt.history or recalled):
                raise
            turn = replace(prompt.turn, recalled=recalled[: len(recalled) // 2])
            step = await generate_within(model, replace(prompt, history=(), turn=turn), watch, seconds)
        self._note_answer(model)
        return step

    def _note_answer(self, model: Model) -> None:
        self._resting.pop(model.name, None)
        if model.name in self._refused:
            self._refused.clear()
            self._resting = {name: rest for name, rest in self._resting.items() if rest.trouble is not Trouble.CREDIT}
        if self._refused:
            self._alarmed &= set(NEEDS_OWNER)
        else:
            self._alarmed.clear()

    def _background_models(self) -> list[Model]:
        """Choose the local models, and one of Gemini's. Scarce fallbacks are kept for people."""
        remote = [model for model in self.models if not is_local(model)]
        offered = [model for model in remote if self._trouble(model) is not Trouble.RETIRED]
        usable = offered[:1] + [model for model in offered[1:] if not is_scarce(model)]
        chosen = next((model for model in usable if self._trouble(model) is not Trouble.DAY_QUOTA), None)
        if chosen and not self._ledger.allows_background(chosen.name, self._daily_quota):
            chosen = None
        return [model for model in self.models if model is chosen or is_local(model)]

    def _trouble(self, model: Model) -> Trouble | None:
        """Why the model is resting now, if it is."""
        rest = self._resting.get(model.name)
        if rest and rest.until > time.monotonic():
            return rest.trouble
        return None

    def _worth_trying(self, models: Sequence[Model]) -> list[Model]:
        """List the rested models, and then as a last resort those that were merely busy.

        One that was slow goes behind the others, but not behind a scarce one, since slowness is no error.
        """
        order = [model for model in models if not self._trouble(model)]
        for index, model in enumerate(models):
            if self._trouble(model) in SLOW:
                scarce_fallbacks = [later for later in models[index + 1 :] if is_scarce(later)]
                places = [order.index(fallback) for fallback in scarce_fallbacks if fallback in order]
                order.insert(min(places, default=len(order)), model)
        busy = [model for model in models if self._trouble(model) is Trouble.BUSY]
        return order + busy

    def _order_for_retry(self, models: Sequence[Model]) -> list[Model]:
        """List every model, even the resting. One that the user has just waited for in vain comes last."""
        return sorted(models, key=lambda model: self._trouble(model) in SLOW)

    def _rest(self, model: Model, error: ModelError) -> None:
        log.warning("The model %s failed: %s", model.name, error.trouble.name)
        MODEL_ERRORS.labels(model.name, error.trouble.name.lower()).inc()
        rest = Rest(error.trouble, until=time.monotonic() + _rest_seconds(error))
        resting = [model]
        if error.trouble is Trouble.CREDIT:  # It belongs to the key, which all of Gemini's models share.
            resting = [other for other in self.models if not is_local(other)]
        for each in resting:
            self._resting[each.name] = rest
        if error.trouble in NEEDS_OWNER:
            self._refused.update(each.name for each in resting)
            self._raise_alarm(error.trouble)

    def _next_pause(self, models: Sequence[Model], spent: float, busy_pause: int | None) -> Pause | None:
        """Choose how long to wait before trying again, if that is worth it."""
        busy_or_rested = any(self._trouble(model) in (Trouble.BUSY, None) for model in models)
        if busy_or_rested and busy_pause and spent + busy_pause < LONGEST_BUSY_WAIT_SECONDS:
            return Pause(busy_pause, _("The model is busy, so I am trying again"))
        over_quota = [model for model in models if self._trouble(model) is Trouble.MINUTE_QUOTA]
        if not over_quota:
            return None
        first_back = min(self._resting[model.name].until for model in over_quota)
        wait = first_back - time.monotonic() + 0.05
        if spent + wait >= LONGEST_QUOTA_WAIT_SECONDS:
            return None
        return Pause(wait, _("Waiting {seconds} s for the model's quota", seconds=math.ceil(wait)))

    def _give_up(self, models: Sequence[Model], failed: dict[str, Trouble], background: bool) -> ModelError:
        troubles = {self._trouble(model) for model in models} | set(failed.values())
        trouble = next((trouble for trouble in Trouble if trouble in troubles), Trouble.DAY_QUOTA)
        if trouble in (Trouble.DAY_QUOTA, Trouble.RETIRED) and not background:
            self._raise_alarm(trouble)
        return ModelError(trouble)

    def _raise_alarm(self, trouble: Trouble) -> None:
        if trouble not in self._alarmed:
            self._alarmed.add(trouble)
            self._alarm(trouble)


def _rest_seconds(error: ModelError) -> float:
    if error.trouble is Trouble.MINUTE_QUOTA:
        return math.ceil(error.wait) or 1
    if error.trouble is Trouble.DAY_QUOTA:
        return math.ceil(next_quota_day().timestamp() - time.time())
    return error.wait or REST_SECONDS.get(error.trouble, 0)
