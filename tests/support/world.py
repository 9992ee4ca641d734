"""A bot among the stand-ins, and the people who write to it."""

import asyncio
import inspect
import os
import re
import subprocess
import sys
import time
from contextlib import suppress

from sqlalchemy import func, select

from bot.config import all_settings, load_settings
from bot.storage import database_url
from bot.worker import run_worker
from memory.store.database import Database
from memory.store.tables import inbox, outbox

from .feeds import Feeds
from .gemini import KEY, Gemini
from .server import Server
from .telegram import BOT, TOKEN, Telegram

OWNER = 6_000_000_001
FRIEND = 6_000_000_002
STRANGER = 6_000_000_003
GROUP = -1_006_000_000_004
NAMES = {OWNER: "Owner", FRIEND: "Friend", STRANGER: "Stranger"}
COMMAND = [sys.executable, "-c", "from bot.cli import main; main()"]


async def until(condition, seconds=20, pause=0.005):
    """Call a plain or async function until it gives a true value, and return that."""
    deadline = time.monotonic() + seconds
    while True:
        found = condition()
        if inspect.isawaitable(found):
            found = await found
        if found:
            return found
        assert time.monotonic() < deadline, f"this never came true: {inspect.getsource(condition).strip()}"
        await asyncio.sleep(pause)


class World:
    def __init__(self, folder, postgres=None):
        self.folder = folder
        self.server = Server()
        self.telegram = Telegram(self.server)
        self.gemini = Gemini(self.server)
        self.feeds = Feeds(self.server)
        # Every outside service is here, so that no test can reach a real one.
        self.env = {
            name.upper(): self.server.url
            for name, field in all_settings().model_fields.items()
            if str(field.default).startswith("https://")
        }
        self.env |= {
            "TELEGRAM_BOT_TOKEN": TOKEN,
            "GEMINI_API_KEY": KEY,
            "DATA_DIR": str(folder / "data"),
            "OWNER_ID": str(OWNER),
            "ALLOWED_USER_IDS": str(FRIEND),
            "DEFAULT_TIMEZONE": "Europe/Berlin",
            "DATABASE_URL": postgres,
            "CHAT_MODELS": "gemini-3.5-flash-lite",
        }
        self.processes = []
        self._task = None
        self._db = None

    @property
    def settings(self):
        return load_settings(**{name.lower(): value for name, value in self.env.items() if value is not None})

    @property
    def db(self):
        """The test's own handle on the bot's database. The bot notices what is written through it."""
        if not self._db:
            self._db = Database(database_url(self.settings))
        return self._db

    async def start(self, **env):
        """Run the worker in this process, or run it again. A setting given as None is unset."""
        await self.stop()
        self.env |= env
        polls = self.telegram.polls
        self._task = asyncio.create_task(run_worker(self.settings))
        await until(lambda: self.telegram.polls > polls or self._task.done())
        if self._task.done():
            await self.stop()  # Raises what ended it.

    async def move_to(self, **env):
        """Point the settings, and `db`, at another database."""
        await self.db.aclose()
        self.env = self.env | env
        self._db = None

    async def stop(self):
        task = self._task
        if task:
            self._task = None
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    def spawn(self, *arguments, **options):
        """Start the real command in a process of its own, which a test can kill. Its output goes to `log`."""
        with (self.folder / "log").open("a") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "cwd": self.folder} | options
            process = subprocess.Popen([*COMMAND, *map(str, arguments)], env=self._environment(), **options)
        self.processes.append(process)
        return process

    async def spawn_worker(self, **env):
        self.env |= env
        polls = self.telegram.polls
        process = self.spawn("run")
        await until(lambda: self.telegram.polls > polls or process.poll() is not None, 60)
        assert process.poll() is None, self.log
        return process

    async def cli(self, *arguments, stdin="", **env):
        """Run the real command to its end, with these settings changed for it alone."""
        command = [*COMMAND, *map(str, arguments)]
        env = self._environment(**env)
        options = {"input": stdin, "text": True, "capture_output": True, "timeout": 120}
        return await asyncio.to_thread(subprocess.run, command, env=env, cwd=self.folder, **options)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def _environment(self, **extra):
        inherited = {name: value for name, value in os.environ.items() if re.match("PATH|HOME|LANG|HF_|SSL_", name)}
        return inherited | {name: value for name, value in (self.env | extra).items() if value is not None}

    async def settled(self, seconds=40, pause=0.005):
        """Wait until every update is answered and every answer is sent."""
        unanswered = select(func.count()).select_from(inbox).where(inbox.c.done.is_(None)).scalar_subquery()
        unsent = select(func.count()).select_from(outbox).scalar_subquery()
        waiting = select(unanswered + unsent)

        async def idle():
            return not self.telegram.unconfirmed and not await self.db.value(waiting)

        await until(idle, seconds, pause)

    def person(self, user=OWNER, chat=None, topic=None, language="en"):
        return Person(self, user, chat or user, topic, language)

    async def close(self):
        try:
            await self.stop()
        finally:
            for process in self.processes:
                process.kill()
                process.wait()
            if self._db:
                await self._db.aclose()
            self.server.close()


class Person:
    """One user in one chat. What they say in a group is addressed to the bot, unless they `post` it."""

    def __init__(self, world, user, chat, topic, language):
        self.world = world
        self.telegram = world.telegram
        self.id = user
        self.chat = chat
        self.topic = topic
        self.user = {"id": user, "is_bot": False, "first_name": NAMES.get(user, "Guest"), "language_code": language}
        self._since = 0

    def post(self, text=None, **fields):
        """Send a message as it is, and do not wait."""
        self._since = next(self.telegram.ids)
        chat = self.telegram.chat(self.chat)
        if self.chat < 0 and "left_chat_member" not in fields:
            self.telegram.members[self.chat][self.id] = self.user
        message = {"message_id": self._since, "date": int(time.time()), "chat": chat, "from": self.user}
        if self.topic:
            message |= {"message_thread_id": self.topic, "is_topic_message": True}
        if text:
            message["text"] = text
        message |= fields
        self.telegram.posted.add(message["message_id"])
        self.telegram.push(message=message)
        return message

    async def say(self, text=None, **fields):
        """Send a message, wait until the bot is idle, and return all that it said."""
        if text and self.chat < 0:
            name = f"@{BOT['username']}"
            text = re.sub(r"^/\w+", rf"\g<0>{name}", text) if text[0] == "/" else f"{name} {text}"
        self.post(text, **fields)
        return await self.answer()

    async def edit(self, message, text):
        """Change the text of a message that `post` returned, and return all that the bot then said."""
        self._since = next(self.telegram.ids)
        self.telegram.push(edited_message=message | {"text": text, "edit_date": int(time.time())})
        return await self.answer()

    async def join(self, announced=True):
        self.telegram.members[self.chat][self.id] = self.user
        if announced:
            await self.say(new_chat_members=[self.user])

    async def leave(self, announced=True):
        """Telegram sends no service message in some large groups."""
        self.telegram.members[self.chat].pop(self.id, None)
        if announced:
            await self.say(left_chat_member=self.user)

    async def answer(self):
        await self.world.settled()
        return self.text

    def file(self, content, **fields):
        name = f"f{next(self.telegram.ids)}"
        self.telegram.files[name] = content
        return {"file_id": name, "file_unique_id": name, "file_size": len(content), **fields}

    async def forward(self, text, sender="Landlord", days_old=0, **fields):
        origin = {"type": "hidden_user", "sender_user_name": sender, "date": int(time.time()) - days_old * 86400}
        return await self.say(text, forward_origin=origin, **fields)

    async def show_photo(self, content=b"jpeg", **fields):
        return await self.say(photo=[self.file(content, width=800, height=600)], **fields)

    async def upload(self, name, content, mime="application/octet-stream", **fields):
        if self.chat < 0:
            fields.setdefault("caption", f"@{BOT['username']}")
        return await self.say(document=self.file(content, file_name=name, mime_type=mime), **fields)

    async def use(self, *steps, saying="Please do it."):
        """Have the model take these steps, and return the last call's response: {"output": …} or {"error": …}."""
        self.world.gemini.will(*steps, "Done.")
        await self.say(saying)
        return self.world.gemini.asked[-1].results[-1]

    def button(self, label):
        """The newest message in the chat with such a button, and the button."""
        for message in reversed(self.telegram.shown):
            if message.chat != self.chat:
                continue
            for button in message.buttons:
                if label in button["text"]:
                    return message, button
        raise AssertionError(f"there is no button {label!r}; the bot said {self.text!r}")

    def press(self, message, button):
        self._since = next(self.telegram.ids)
        query = {"id": str(self._since), "from": self.user, "chat_instance": "1", "data": button["callback_data"]}
        self.telegram.push(callback_query=query | {"message": message.as_json()})

    async def tap(self, label):
        self.press(*self.button(label))
        return await self.answer()

    @property
    def messages(self):
        """What the bot has sent to the chat since this person last did something."""
        return [message for message in self.telegram.shown if message.chat == self.chat and message.id > self._since]

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def sees(self):
        """The same, with the labels of its buttons."""
        return "\n".join(message.with_labels for message in self.messages)

    async def hears(self, words, seconds=20):
        """Wait for a message with these words, and return it."""

        def message_with_words():
            return next((message for message in self.messages if words in message.text), None)

        return await until(message_with_words, seconds)
