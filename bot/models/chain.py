"""Several models as one: each is tried in turn, and one that failed is passed over until it is likely to be back."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from bot.health import MODEL_ERRORS
from memory.ledger import Ledger, next_quota_day
from tools.kit.language import _

from .base import LOCAL, Alarm, Model, ModelError, Prompt, Step, Trouble, Watcher, unwatched
from .deadline import generate_within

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
OWNERS_TO_FIX = (Trouble.KEY, Trouble.CREDIT)
BUSY_PAUSES = (1, 2, 4)  # between rounds, when no model has answered
BUSY_PATIENCE_SECONDS = 12
QUOTA_PATIENCE_SECONDS = 65
REMOTE_SECONDS = 90  # for all of Gemini's models together
LOCAL_SECONDS = 300  # A processor can take minutes to load a model and read a prompt.
SHORTEST_TRY_SECONDS = 5


@dataclass
class Attempts:
    """What has come of one prompt so far."""

    remote_seconds: float  # that are left
    failed: dict[str, Trouble] = field(default_factory=dict)


def is_local(model: Model) -> bool:
    return model.name.startswith(LOCAL)


def is_scarce(model: Model) -> bool:
    """Whether a free key has only a few requests a day for it: 20 for Flash, against 500 for Flash-Lite."""
    return not is_local(model) and "lite" not in model.name


class Chain:
    name = "chain"

    def __init__(self, models: Sequence[Model], ledger: Ledger, daily_quota: int, alarm: Alarm) -> None:
        self.models, self._ledger, self._daily_quota, self._alarm = list(models), ledger, daily_quota, alarm
        self._resting: dict[str, tuple[float, Trouble]] = {}
        self._alarmed: set[Trouble] = set()
        self._refused: set[str] = set()  # The models that refused the key or its credit, until one of them answers.

    async def generate(self, prompt: Prompt, watch: Watcher = unwatched) -> Step:
        began = time.monotonic()
        pauses = iter(BUSY_PAUSES)
        attempts = Attempts(REMOTE_SECONDS)
        models = self._spare_models() if prompt.background else list(self.models)
        candidates = self._for_retry(models) if prompt.insist else self._worth_trying(models)
        while True:
            if step := await self._first_answer(candidates, prompt, watch, attempts):
                return step
            failed = attempts.failed
            # Those that refused this one request would refuse it again.
            models = [model for model in models if self._trouble(model) or model.name not in failed]
            if failed and (successor := await self.successor()):
                models.append(successor)
                self.models.append(successor)
            else:
                wait, status = self._next_round(models, time.monotonic() - began, next(pauses, None))
                too_slow = any(trouble in SLOW for trouble in failed.values())
                if wait is None or too_slow or prompt.background:
                    raise self._give_up(models, failed, prompt.background)
                watch("", status)
                await asyncio.sleep(wait)
            candidates = self._worth_trying(models)

    def sure_history(self) -> float:
        return (self._worth_trying(self.models) or self.models)[0].sure_history()

    async def successor(self) -> Model | None:
        if all(self._trouble(model) is Trouble.RETIRED for model in self.models):
            with suppress(ModelError):
                found = await self.models[-1].successor()
                return found if found and all(found.name != model.name for model in self.models) else None
        return None

    async def _first_answer(
        self, models: Sequence[Model], prompt: Prompt, watch: Watcher, attempts: Attempts
    ) -> Step | None:
        """Ask one at a time, so that a slow day spends no more quota than a quick one."""
        for model in models:
            out_of_time = attempts.remote_seconds < min(SHORTEST_TRY_SECONDS, REMOTE_SECONDS)
            if not is_local(model) and (out_of_time or Trouble.CREDIT in attempts.failed.values()):
                continue
            asked = time.monotonic()
            try:
                return await self._ask(
                    model, prompt, watch, LOCAL_SECONDS if is_local(model) else attempts.remote_seconds
                )
            except ModelError as error:
                attempts.failed[model.name] = error.trouble
                self._rest(model, error)
                watch("")
                if error.trouble is Trouble.STALLED:
                    break
            if not is_local(model):
                attempts.remote_seconds -= time.monotonic() - asked
        return None

    async def _ask(self, model: Model, prompt: Prompt, watch: Watcher, seconds: float) -> Step:
        try:
            step = await generate_within(model, prompt, watch, seconds)
        except ModelError as error:
            if error.trouble is not Trouble.TOO_LONG or not (prompt.history or prompt.turn.recalled):
                raise
            turn = replace(prompt.turn, recalled=prompt.turn.recalled[: len(prompt.turn.recalled) // 2])
            step = await generate_within(model, replace(prompt, history=(), turn=turn), watch, seconds)
        self._note_answer(model)
        return step

    def _note_answer(self, model: Model) -> None:
        self._resting.pop(model.name, None)
        if model.name in self._refused:
            self._refused.clear()
            self._resting = {name: rest for name, rest in self._resting.items() if rest[1] is not Trouble.CREDIT}
        self._alarmed &= set(OWNERS_TO_FIX) if self._refused else set()

    def _spare_models(self) -> list[Model]:
        """For background work: the local models, and one of Gemini's. Scarce fallbacks are kept for people."""
        spent = (Trouble.DAY_QUOTA, Trouble.RETIRED)
        remote = [model for model in self.models if not is_local(model)]
        offered = [model for model in remote if self._trouble(model) is not Trouble.RETIRED]
        usable = offered[:1] + [model for model in offered[1:] if not is_scarce(model)]
        first = next((model for model in usable if self._trouble(model) not in spent), None)
        spare = first if first and self._ledger.allows_background(first.name, self._daily_quota) else None
        return [model for model in self.models if model is spare or is_local(model)]

    def _trouble(self, model: Model) -> Trouble | None:
        until, trouble = self._resting.get(model.name, (0, None))
        return trouble if until > time.monotonic() else None

    def _worth_trying(self, models: Sequence[Model]) -> list[Model]:
        """The rested ones, and then as a last resort those that were merely busy.

        One that was slow goes behind the others, but not behind a scarce one, since slowness is no error.
        """
        order = [model for model in models if not self._trouble(model)]
        for slow in (model for model in models if self._trouble(model) in SLOW):
            fallbacks = models[models.index(slow) + 1 :]
            scarce = (place for place, model in enumerate(order) if model in fallbacks and is_scarce(model))
            order.insert(next(scarce, len(order)), slow)
        return order + [model for model in models if self._trouble(model) is Trouble.BUSY]

    def _for_retry(self, models: Sequence[Model]) -> list[Model]:
        """Even those that are resting. One that the user has just waited for in vain comes last."""
        return sorted(models, key=lambda model: self._trouble(model) in SLOW)

    def _rest(self, model: Model, error: ModelError) -> None:
        log.warning("The model %s failed: %s", model.name, error.trouble.name)
        MODEL_ERRORS.labels(model.name, error.trouble.name.lower()).inc()
        seconds = error.wait or REST_SECONDS.get(error.trouble, 0)
        if error.trouble is Trouble.MINUTE_QUOTA:
            seconds = math.ceil(error.wait) or 1
        elif error.trouble is Trouble.DAY_QUOTA:
            seconds = math.ceil(next_quota_day().timestamp() - time.time())
        resting = [model]
        if error.trouble is Trouble.CREDIT:  # It belongs to the key, which all of Gemini's models share.
            resting = [other for other in self.models if not is_local(other)]
        for each in resting:
            self._resting[each.name] = (time.monotonic() + seconds, error.trouble)
        if error.trouble in OWNERS_TO_FIX:
            self._refused.update(each.name for each in resting)
            self._raise_alarm(error.trouble)

    def _next_round(self, models: Sequence[Model], spent: float, pause: int | None) -> tuple[float | None, str]:
        """How long to wait before trying again, if that is worth it, and what to show meanwhile."""
        troubles = {self._trouble(model) for model in models}
        if troubles & {Trouble.BUSY, None} and pause and spent + pause < BUSY_PATIENCE_SECONDS:
            return pause, _("The model is busy, so I am trying again")
        ends = [self._resting[m.name][0] for m in models if self._trouble(m) is Trouble.MINUTE_QUOTA]
        if ends and spent + (wait := min(ends) - time.monotonic() + 0.05) < QUOTA_PATIENCE_SECONDS:
            return wait, _("Waiting {seconds} s for the model's quota", seconds=math.ceil(wait))
        return None, ""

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
