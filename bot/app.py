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
from tools.kit.language import N_, _
from tools.registry import make_toolbox

from .access import LOCAL_USER, Access
from .assistant import Assistant
from .config import Settings
from .delivery.dispatcher import Dispatcher
from .delivery.inbox import Inbox
from .delivery.outbox import Outbox
from .delivery.patience import persevere
from .embedding import make_embedder
from .health import INBOX_WAITING, OUTBOX_WAITING
from .jobs.kit import JOBS
from .messages import Channel, Outgoing
from .models.base import Trouble
from .models.chain import Chain
from .models.providers import Providers
from .parts import Parts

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
    def __init__(
        self, settings: Settings, db: Database, providers: Providers, channel: Channel, terminal: bool
    ) -> None:
        ledger, inbox, outbox = Ledger(db), Inbox(db, terminal), Outbox(db, channel, terminal)
        memory = Memory(db, make_embedder(settings, providers.gemini, ledger))
        self._alarms: asyncio.Queue[Trouble] = asyncio.Queue()
        self.parts = Parts(
            settings=settings,
            db=db,
            services=Services(db, settings, Http(), memory, outbox, providers.researcher(ledger)),
            channel=channel,
            inbox=inbox,
            outbox=outbox,
            dispatcher=Dispatcher(inbox),
            access=Access(db, settings),
            ledger=ledger,
            toolbox=make_toolbox(settings),
            model=Chain(providers.models(ledger), ledger, settings.daily_request_quota, self._alarms.put_nowait),
            speaker=providers.speaker(ledger),
            terminal=terminal,
        )

    async def load(self) -> None:
        """Take up whatever the last process left. A start after a kill is no different from any other."""
        parts = self.parts
        await load_moves(parts.db)
        await parts.access.load()
        await parts.ledger.load()
        await parts.dispatcher.load()
        INBOX_WAITING.set_function(lambda: sum(parts.dispatcher.waiting_from.copy().values()))
        OUTBOX_WAITING.set_function(lambda: sum(line.backlog for line in parts.outbox.lines.copy().values()))

    async def run(self, jobs: dict[str, Work], *, keeps_time: bool) -> None:
        """Serve until cancelled, with these jobs alongside. A job that fails is started again."""
        parts = self.parts
        jobs = jobs | {"Watching the database": parts.db.notice_other_writers, "The ledger": self._save_ledger}
        jobs |= {job.name: partial(job.work, parts) for job in JOBS if keeps_time or job.everywhere}
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(parts.outbox.run())
                tasks.create_task(parts.dispatcher.run(Assistant(parts).handle))
                for name, job in (jobs | {"Telling the owner": self._tell_owner}).items():
                    tasks.create_task(persevere(name, job))
        except* Exception as failures:
            raise failures.exceptions[0] from None

    async def wind_down(self) -> None:
        await self.parts.dispatcher.excuse_running()
        await self.parts.ledger.flush()

    async def _save_ledger(self) -> None:
        while True:
            await asyncio.sleep(5)
            await self.parts.ledger.flush()

    async def _tell_owner(self) -> None:
        parts = self.parts
        while True:
            trouble, owner = await self._alarms.get(), parts.access.owner
            log.error("%s", ALARMS[trouble].removeprefix("⚠️ "))
            if owner != LOCAL_USER or parts.terminal:
                await parts.address(parts.db, owner)
                async with parts.db.transaction() as tx:
                    await parts.outbox.put(tx, parts.reach(owner), owner, Outgoing(_(ALARMS[trouble])))
