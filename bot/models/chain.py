"""Several models as one: each is tried in turn, and one that failed is passed over until it is likely to be back."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import replace

from memory.ledger import Ledger, next_quota_day
from tools.kit.language import _

from ..health import health
from .base import Alarm, Model, ModelError, Prompt, Step, Trouble, Watcher, unwatched

log = logging.getLogger(__name__)
REST_SECONDS = {Trouble.BUSY: 30, Trouble.RETIRED: 6 * 3600, Trouble.KEY: 60}
BUSY_PAUSES = (1, 2, 4)  # between rounds, when no model has answered
BUSY_PATIENCE_SECONDS = 12
QUOTA_PATIENCE_SECONDS = 65


class Chain:
    name = "chain"

    def __init__(self, models: Sequence[Model], ledger: Ledger, daily_quota: int, alarm: Alarm) -> None:
        self.models, self._ledger, self._daily_quota, self._alarm = models, ledger, daily_quota, alarm
        self._resting: dict[str, tuple[float, Trouble]] = {}
        self._alarmed: set[Trouble] = set()

    async def generate(self, prompt: Prompt, watch: Watcher = unwatched) -> Step:
        began, pauses = time.monotonic(), iter(BUSY_PAUSES)
        models = [model for model in self.models if not prompt.background or self._can_spare(model)]
        failed: dict[str, Trouble] = {}
        insist = prompt.insist
        while True:
            for model in models if insist else self._worth_trying(models):
                if failed and time.monotonic() - began > BUSY_PATIENCE_SECONDS and self._trouble(model) is Trouble.BUSY:
                    continue
                try:
                    return await self._ask(model, prompt, watch)
                except ModelError as error:
                    failed[model.name] = error.trouble
                    self._rest(model, error)
                    watch("")
            insist = False
            # Those that refused this one request would refuse it again.
            models = [model for model in models if self._trouble(model) or model.name not in failed]
            wait, status = self._next_round(models, time.monotonic() - began, next(pauses, None))
            if wait is None or prompt.background:
                raise self._give_up(models, failed, prompt.background)
            watch("", status)
            await asyncio.sleep(wait)

    async def _ask(self, model: Model, prompt: Prompt, watch: Watcher) -> Step:
        try:
            step = await model.generate(prompt, watch)
        except ModelError as error:
            if error.trouble is not Trouble.TOO_LONG or not prompt.history:
                raise
            step = await model.generate(replace(prompt, history=()), watch)
        if rested := self._resting.pop(model.name, None):
            self._alarmed.discard(rested[1])
        return step

    def _can_spare(self, model: Model) -> bool:
        return model.name.startswith("local:") or self._ledger.allows_background(model.name, self._daily_quota)

    def _trouble(self, model: Model) -> Trouble | None:
        until, trouble = self._resting.get(model.name, (0, None))
        return trouble if until > time.monotonic() else None

    def _worth_trying(self, models: Sequence[Model]) -> list[Model]:
        """The rested ones, and then as a last resort those that were merely busy."""
        rested = [model for model in models if not self._trouble(model)]
        return rested + [model for model in models if self._trouble(model) is Trouble.BUSY]

    def _rest(self, model: Model, error: ModelError) -> None:
        log.warning("The model %s failed: %s", model.name, error.trouble.name)
        health.counters[f'model_errors_total{{model="{model.name}",kind="{error.trouble.name.lower()}"}}'] += 1
        seconds = REST_SECONDS.get(error.trouble, 0)
        if error.trouble is Trouble.MINUTE_QUOTA:
            seconds = math.ceil(error.wait) or 1
        elif error.trouble is Trouble.DAY_QUOTA:
            seconds = math.ceil(next_quota_day().timestamp() - time.time())
        self._resting[model.name] = (time.monotonic() + seconds, error.trouble)
        if error.trouble is Trouble.KEY:
            self._raise_alarm(Trouble.KEY)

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
