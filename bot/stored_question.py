"""The question that the bot has just asked a user, as it is stored with the requests that wait for its answer."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict
from sqlalchemy import select, update

from memory.json_types import JsonObject
from memory.store.database import Database, Reader, Transaction
from memory.store.tables import users
from memory.sweep import Removal, Sweep
from tools.kit.messages import Chat
from tools.kit.stored_data import StoredData

from .delivery.inbox import INCOMING
from .delivery.stored_data import words_of
from .messages import Incoming

Setting: TypeAlias = Literal["zone", "home"]


class Question(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    about: Setting
    at: float
    chat: Chat
    typed: bool  # The next message may be a town's name in answer.
    waiting: list[str]  # Each is encoded as in the inbox.

    def waiting_requests(self) -> list[Incoming]:
        return [INCOMING.validate_json(encoded) for encoded in self.waiting]


def question_from(stored: JsonObject | None) -> Question | None:
    return Question.model_validate(stored) if stored else None


async def load_question(reader: Reader, user: int) -> Question | None:
    return question_from(await reader.value(select(users.c.question).where(users.c.id == user)))


async def store_question(tx: Transaction, user: int, question: Question | None) -> None:
    stored = question.model_dump(mode="json") if question else None
    await tx.execute(update(users).where(users.c.id == user).values(question=stored))


class QuestionData(StoredData):
    """A question is a column of its user's row, and is erased and exported with that."""

    name = "questions"
    tables = ()

    async def copies(self, db: Database, sweep: Sweep) -> list[Removal]:
        rows = await db.rows(select(users.c.id, users.c.question).where(users.c.question.is_not(None)))
        ids = [row.id for row in rows if _gives_away(Question.model_validate(row.question), sweep)]
        return [Removal(update(users).values(question=None), ids)]


DATA = QuestionData()


def _gives_away(question: Question, sweep: Sweep) -> bool:
    in_scope = [waiting for waiting in question.waiting_requests() if waiting.chat.id in sweep.scopes]
    return any(sweep.is_stated(words_of(waiting), None) for waiting in in_scope)
