"""Several models as one: each is tried in turn, and one that failed is passed over until it is likely to be back."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from memory.ledger import Ledger, next_quota_day
from tools.kit.language import _

from ..health import MODEL_ERRORS
from .base import LOCAL, Alarm, Model, ModelError, Prompt, Step, Trouble, Watcher, unwatched

log = logging.getLogger(__name__)
REST_SECONDS = {Trouble.BUSY: 30, Trouble.RETIRED: 6 * 3600, Trouble.KEY: 60}
BUSY_PAUSES = (1, 2, 4)  # between rounds, when no model has answered
BUSY_PATIENCE_SECONDS = 12
QUOTA_PATIENCE_SECONDS = 65
HEAD_START_SECONDS, SLOW_HEAD_START_SECONDS = 7, 15  # of silence, before the next model is asked as well
SILENCE_SECONDS = 18  # from every model, before the user is told


class Chain:
    name = "chain"

    def __init__(self, models: Sequence[Model], ledger: Ledger, daily_quota: int, alarm: Alarm) -> None:
        self.models, self._ledger, self._daily_quota, self._alarm = list(models), ledger, daily_quota, alarm
        self._resting: dict[str, tuple[float, Trouble]] = {}
        self._alarmed: set[Trouble] = set()
        self._refused: set[str] = set()  # The models that refused a key, until one of them answers.

    async def generate(self, prompt: Prompt, watch: Watcher = unwatched) -> Step:
        began, pauses = time.monotonic(), iter(BUSY_PAUSES)
        models = self._spare_models() if prompt.background else list(self.models)
        failed: dict[str, Trouble] = {}
        candidates, deadline = models if prompt.insist else self._worth_trying(models), began + SILENCE_SECONDS
        while not (step := await self._round(candidates, prompt, watch, failed, deadline)):
            # Those that refused this one request would refuse it again.
            models = [model for model in models if self._trouble(model) or model.name not in failed]
            if failed and (successor := await self.successor()):
                models.append(successor)
                self.models.append(successor)
            else:
                wait, status = self._next_round(models, time.monotonic() - began, pause := next(pauses, None))
                if wait is None or prompt.background:
                    raise self._give_up(models, failed, prompt.background)
                watch("", status)
                await asyncio.sleep(wait)
                deadline += 0 if wait == pause else wait  # Waiting for a quota is not silence.
            candidates = self._worth_trying(models)
        return step

    def sure_history(self) -> float:
        return (self._worth_trying(self.models) or self.models)[0].sure_history()

    async def successor(self) -> Model | None:
        if all(self._trouble(model) is Trouble.RETIRED for model in self.models):
            with suppress(ModelError):
                found = await self.models[-1].successor()
                return found if found and all(found.name != model.name for model in self.models) else None
        return None

    async def _round(
        self, models: Sequence[Model], prompt: Prompt, watch: Watcher, failed: dict[str, Trouble], deadline: float
    ) -> Step | None:
        """Ask each in turn. Slow cannot be told from hung, so a silent model runs on while the next is asked."""
        waiting = list(models)
        running: dict[asyncio.Task[Step], Model] = {}
        heard: list[Model] = []  # The user watches the first of these.

        def relay(model: Model, text: str, status: str = "") -> None:
            if model not in heard:
                heard.append(model)
            if model is heard[0]:
                watch(text, status)

        def fail(model: Model, error: ModelError) -> None:
            failed[model.name] = error.trouble
            self._rest(model, error)
            if model in heard:
                heard.remove(model)
                watch("")

        try:
            while waiting or running:
                if waiting and not heard:
                    model = waiting.pop(0)
                    running[asyncio.create_task(self._ask(model, prompt, partial(relay, model)))] = model
                # A local server has shown that it is alive before it is asked, so its silence is work.
                local = any(model.name.startswith(LOCAL) for model in running.values())
                slow = bool(local or prompt.media or prompt.insist or prompt.background)
                timeout = None if heard else _patience(slow, bool(waiting), deadline - time.monotonic())
                done, _pending = await asyncio.wait(running, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    if not isinstance(error := task.exception(), ModelError):
                        for overtaken in list(running.values())[: list(running).index(task)]:
                            self._rest(overtaken, ModelError(Trouble.BUSY))
                        return task.result()
                    if running[task] in heard or time.monotonic() > deadline:  # Its time was not silence.
                        deadline = time.monotonic() + SILENCE_SECONDS
                    fail(running.pop(task), error)
                if not (done or heard or waiting):
                    for model in running.values():
                        fail(model, ModelError(Trouble.BUSY))
                    break
            return None
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _ask(self, model: Model, prompt: Prompt, watch: Watcher) -> Step:
        try:
            step = await model.generate(prompt, watch)
        except ModelError as error:
            if error.trouble is not Trouble.TOO_LONG or not (prompt.history or prompt.turn.recalled):
                raise
            turn = replace(prompt.turn, recalled=prompt.turn.recalled[: len(prompt.turn.recalled) // 2])
            step = await model.generate(replace(prompt, history=(), turn=turn), watch)
        self._resting.pop(model.name, None)
        if model.name in self._refused:
            self._refused.clear()
        self._alarmed &= {Trouble.KEY} if self._refused else set()
        return step

    def _spare_models(self) -> list[Model]:
        """For background work. Fallbacks, whose quotas can be tiny, are kept whole until they are needed."""
        spent = (Trouble.DAY_QUOTA, Trouble.RETIRED)
        remote = [model for model in self.models if not model.name.startswith(LOCAL)]
        first = next((model for model in remote if self._trouble(model) not in spent), None)
        spare = first if first and self._ledger.allows_background(first.name, self._daily_quota) else None
        return [model for model in self.models if model is spare or model not in remote]

    def _trouble(self, model: Model) -> Trouble | None:
        until, trouble = self._resting.get(model.name, (0, None))
        return trouble if until > time.monotonic() else None

    def _worth_trying(self, models: Sequence[Model]) -> list[Model]:
        """The rested ones, and then as a last resort those that were merely busy."""
        rested = [model for model in models if not self._trouble(model)]
        return rested + [model for model in models if self._trouble(model) is Trouble.BUSY]

    def _rest(self, model: Model, error: ModelError) -> None:
        log.warning("The model %s failed: %s", model.name, error.trouble.name)
        MODEL_ERRORS.labels(model.name, error.trouble.name.lower()).inc()
        seconds = error.wait or REST_SECONDS.get(error.trouble, 0)
        if error.trouble is Trouble.MINUTE_QUOTA:
            seconds = math.ceil(error.wait) or 1
        elif error.trouble is Trouble.DAY_QUOTA:
            seconds = math.ceil(next_quota_day().timestamp() - time.time())
        self._resting[model.name] = (time.monotonic() + seconds, error.trouble)
        if error.trouble is Trouble.KEY:
            self._refused.add(model.name)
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


def _patience(slow: bool, waiting: bool, left: float) -> float | None:
    """How long silence is borne: until the next model is asked, or with none waiting, until the round is lost."""
    if slow:
        return SLOW_HEAD_START_SECONDS if waiting else None
    return max(1, min(HEAD_START_SECONDS, left - 4) if waiting else left)
