"""Building the parts and running them together."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from memory.ledger import Ledger
from memory.recall import Memory
from memory.store.database import Database
from memory.store.moving import load_moves
from tools.kit.context import Services
from tools.kit.http import Http
from tools.kit.jobs import Job, Runtime
from tools.kit.language import N_, _
from tools.kit.names import NameSource
from tools.kit.stored_data import StoredData

from .access import LOCAL_USER, Access
from .agent.names import StoredNames
from .config import Settings
from .delivery.dispatcher import Dispatcher
from .delivery.inbox import Inbox
from .delivery.outbox import Outbox
from .delivery.retrying import retry_forever
from .delivery.secret_messages import seal_if_secret
from .embedding import make_embedder
from .features import all_features
from .health import INBOX_WAITING, OUTBOX_WAITING
from .locales import use_language
from .looking import ModelLooker
from .membership.households import Households
from .messages import Channel
from .models.base import Trouble
from .models.chain import Chain
from .models.providers import Providers
from .presence import end_membership
from .router import Router
from .runtime import AppRuntime

log = logging.getLogger(__name__)
Work = Callable[[], Awaitable[object]]
ALARMS = {
    Trouble.KEY: N_(
        "⚠️ The model's provider refuses my key. "
        "Check GEMINI_API_KEY or LOCAL_MODEL_KEY: scrubjay doctor says what is wrong."
    ),
    Trouble.CREDIT: N_(
        "⚠️ The prepaid credit of my Gemini key is spent. Add credit under Billing at https://aistudio.google.com."
    ),
    Trouble.DAY_QUOTA: N_("⚠️ Every model has used up today's quota. A paid key, or more in CHAT_MODELS, would help."),
    Trouble.RETIRED: N_("⚠️ None of my models is offered any more. Name a current one in CHAT_MODELS, or upgrade me."),
}


class App:
    """The assistant on one channel and one database."""

    def __init__(
        self, settings: Settings, db: Database, providers: Providers, channel: Channel, terminal: bool
    ) -> None:
        ledger = Ledger(db)
        features = all_features(settings)
        inbox = Inbox(db, terminal, partial(seal_if_secret, settings, features.registry))
        outbox = Outbox(db, channel, terminal)
        embedder = make_embedder(settings, providers.gemini, ledger)
        memory = Memory(db, embedder)
        stored_data = list(features.registry.of(StoredData).values())
        db.before_move = [data.before_move for data in stored_data]
        access = Access(db, settings, stored_data)
        self._alarms: asyncio.Queue[Trouble] = asyncio.Queue()
        model = Chain(providers.models(ledger, embedder), ledger, settings.daily_request_quota, self._alarms.put_nowait)
        looker = ModelLooker(channel, model)
        self.runtime = AppRuntime(
            settings=settings,
            db=db,
            services=Services(
                db,
                settings,
                features.registry,
                Http(),
                memory,
                outbox,
                looker,
                use_language,
                settings.default_timezone,
                providers.researcher(ledger),
            ),
            channel=channel,
            inbox=inbox,
            outbox=outbox,
            dispatcher=Dispatcher(inbox),
            access=access,
            membership=Households(db, channel, access),
            ledger=ledger,
            toolbox=features.toolbox,
            names=StoredNames(db, features.registry.of(NameSource).values()),
            model=model,
            speaker=providers.speaker(ledger),
            terminal=terminal,
        )
        self.runtime.membership.seats.on_leaving.append(partial(end_membership, self.runtime))

    async def load(self) -> None:
        """Take up whatever the last process left. A start after a kill is no different from any other."""
        runtime = self.runtime
        await load_moves(runtime.db)
        await runtime.access.load()
        await runtime.membership.roster.load()
        await runtime.ledger.load()
        await runtime.dispatcher.load()
        # These read copies, since /metrics is served from another thread.
        INBOX_WAITING.set_function(lambda: runtime.dispatcher.waiting_from.copy().total())
        OUTBOX_WAITING.set_function(lambda: sum(chat.backlog for chat in runtime.outbox.active_chats.copy().values()))

    async def run(self, jobs: dict[str, Work], *, keeps_time: bool) -> None:
        """Serve until cancelled, with these jobs alongside. A job that fails is started again."""
        runtime = self.runtime
        works = list(jobs.items())
        works.append(("Watching the database", runtime.db.notice_other_writers))
        works.append(("The ledger", self._save_ledger))
        works.append(("Telling the owner", self._send_alarms))
        given: Runtime = runtime
        for job in runtime.services.registry.of(Job).values():
            if keeps_time or job.everywhere:
                works.append((job.name, partial(job.run, given)))
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(runtime.outbox.run())
                tasks.create_task(runtime.dispatcher.run(Router(runtime).handle))
                for name, work in works:
                    tasks.create_task(retry_forever(name, work))
        except* Exception as failures:
            raise failures.exceptions[0] from None
        finally:
            runtime.membership.answers.cancel()
            await runtime.services.http.aclose()

    async def wind_down(self) -> None:
        """Store what an orderly stop leaves, after `run` has ended."""
        await self.runtime.dispatcher.refund_starts()
        await self.runtime.ledger.flush()

    async def _save_ledger(self) -> None:
        while True:
            await asyncio.sleep(5)
            await self.runtime.ledger.flush()

    async def _send_alarms(self) -> None:
        """Log each trouble with the models, and tell the owner if there is one to reach."""
        runtime = self.runtime
        while True:
            trouble = await self._alarms.get()
            owner = runtime.access.owner
            log.error("%s", ALARMS[trouble].removeprefix("⚠️ "))
            if owner != LOCAL_USER or runtime.terminal:
                await runtime.load_addressee(runtime.db, owner)
                await runtime.send(owner, _(ALARMS[trouble]))
