"""Gemini, through google-genai."""

import asyncio
import json
import math
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import httpx2
from google import genai
from google.genai import errors, types
from pydantic_core import to_json

from memory.gemini_errors import is_credit_spent, is_day_spent, retry_seconds
from memory.ledger import Ledger
from tools.kit.http import tls_context

from .base import FAILED, Call, Finish, Model, ModelError, Prompt, Step, Trouble, Watcher, unwatched
from .gemini_request import Body, request_body
from .inline import replace_body

SILENCE_SECONDS = 150  # Beyond every caller's own deadline.
WITHHELD = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE", "MODEL_ARMOR", "IMAGE_")

# The SDK builds each type at its first use. Building these now cuts the first turn's CPU time from 140 to 70 ms.
for _large in (types.GenerateContentConfig, types.GenerateContentResponse, types.Candidate, types.Part):
    _large.model_rebuild()
ONE_REQUEST = types.GenerateContentConfig(
    automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True), automatic_continuation=False
)
_own_body: ContextVar[bytes] = ContextVar("own_body", default=b"")


def http_client() -> httpx2.AsyncClient:
    """Make the connections for `connect`. The SDK does not close them."""

    async def limit_waits(request: httpx2.Request) -> None:
        # The SDK has one timeout for everything, and a host that is down should not get as long as a slow thought.
        request.extensions["timeout"] = httpx2.Timeout(SILENCE_SECONDS, connect=4).as_dict()

    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=60)
    return httpx2.AsyncClient(
        verify=tls_context(), limits=limits, event_hooks={"request": [limit_waits, _put_own_body]}
    )


def connect(key: str, url: str, http: httpx2.AsyncClient | None = None) -> genai.Client:
    """Make a client that takes nothing from the SDK's own environment variables."""
    shared = {"verify": tls_context(), "ssl": tls_context()}
    options = types.HttpOptions(
        base_url=url,
        api_version="v1beta",
        client_args=shared,
        async_client_args=shared,
        httpx_async_client=http or http_client(),
    )
    return genai.Client(api_key=key, vertexai=False, http_options=options)


async def list_models(client: genai.Client) -> list[str]:
    with classified_errors():
        async with asyncio.timeout(5):
            listing = await client.aio.models.list(config={"page_size": 1000})
            return [(model.name or "").removeprefix("models/") async for model in listing]


class _NoThinkingLevels(ModelError):
    """The model refused a thinking level, as older ones and Gemma do."""


class _StreamedReply:
    """A reply, as far as its chunks have come."""

    def __init__(self) -> None:
        self.text = ""
        self.finish_reason: str | None = None
        self.usage: types.GenerateContentResponseUsageMetadata | None = None
        self._parts: list[types.Part] = []
        self._calls: list[Call] = []

    def add(self, chunk: types.GenerateContentResponse) -> None:
        self.usage = chunk.usage_metadata or self.usage
        if chunk.prompt_feedback and chunk.prompt_feedback.block_reason:
            self.finish_reason = "SAFETY"
        for candidate in chunk.candidates or []:
            if candidate.finish_reason:
                self.finish_reason = candidate.finish_reason.value
            if candidate.content:
                for part in candidate.content.parts or []:
                    self._add_part(part)

    def step(self, model: str) -> Step:
        if self.finish_reason is None:
            raise ModelError(Trouble.BUSY)  # The stream closed early.
        step = Step(self.text, finish=_finish(self.finish_reason), model=model)
        if self._calls and step.finish == "stop":  # Half a plan is not run.
            step.calls = self._calls
            kept = [part for part in self._parts if part.text != "" or part.thought_signature]
            step.native = [part.model_dump(mode="json", by_alias=True, exclude_none=True) for part in kept]
        return step

    def _add_part(self, part: types.Part) -> None:
        self._parts.append(part)
        called = part.function_call
        if called:
            self._calls.append(Call(called.name or "unnamed", called.args or {}, called.id))
        elif part.text and not part.thought:
            self.text += part.text


class Gemini:
    def __init__(
        self, client: genai.Client, ledger: Ledger, name: str, successor: Callable[[], Awaitable[Model | None]]
    ) -> None:
        self.name = name
        self._client = client
        self._ledger = ledger
        self._successor = successor
        self._has_thinking_levels = True

    def sure_history(self) -> float:
        return math.inf

    async def successor(self) -> Model | None:
        return await self._successor()

    async def generate(self, prompt: Prompt, watch: Watcher = unwatched) -> Step:
        reply = _StreamedReply()
        sends_thinking_level = self._has_thinking_levels
        try:
            with classified_errors(), _sending(request_body(prompt, self.name, sends_thinking_level)):
                stream = await self._client.aio.models.generate_content_stream(
                    model=self.name, contents=".", config=ONE_REQUEST
                )
                async for chunk in stream:
                    reply.add(chunk)
                    watch(reply.text)
        except _NoThinkingLevels:
            if not sends_thinking_level:
                raise
            self._has_thinking_levels = False
            return await self.generate(prompt, watch)
        finally:
            purpose = prompt.purpose if reply.finish_reason else FAILED
            self._record(prompt.user, purpose, reply.usage)
        return reply.step(self.name)

    async def request(self, user: int, purpose: str, body: Body) -> types.GenerateContentResponse:
        """Make one request outside the conversation, such as for speech."""
        try:
            with classified_errors(), _sending(body):
                reply = await self._client.aio.models.generate_content(
                    model=self.name, contents=".", config=ONE_REQUEST
                )
        except BaseException:
            self._record(user, FAILED, None)
            raise
        self._record(user, purpose, reply.usage_metadata)
        return reply

    def _record(self, user: int, purpose: str, usage: types.GenerateContentResponseUsageMetadata | None) -> None:
        prompt_tokens = 0
        total_tokens = 0
        if usage:
            prompt_tokens = usage.prompt_token_count or 0
            total_tokens = usage.total_token_count or 0
        self._ledger.record(user, self.name, purpose, prompt_tokens, max(0, total_tokens - prompt_tokens))


@contextmanager
def _sending(body: Body) -> Iterator[None]:
    """Have the request that the SDK makes in this block carry our body in place of its own.

    Its typed objects are slow to build and to copy: with a full history, a turn takes 137 ms of CPU with them, and
    24 ms without.
    """
    token = _own_body.set(to_json(body))
    try:
        yield
    finally:
        _own_body.reset(token)


async def _put_own_body(request: httpx2.Request) -> None:
    body = _own_body.get()
    if body:
        replace_body(request, body)


def _finish(reason: str) -> Finish:
    if reason == "STOP":
        return "stop"
    if reason in ("MAX_TOKENS", "CONTINUATION"):
        return "cut"
    return "withheld" if reason.startswith(WITHHELD) else "slip"


@contextmanager
def classified_errors() -> Iterator[None]:
    """Turn the SDK's errors, whose bodies can echo the key, into a ModelError that holds nothing of them."""
    try:
        yield
    except errors.APIError as error:
        failure = _classify(error.code, json.dumps(error.details))
        failure.status = error.code
        raise failure from None
    except (httpx2.HTTPError, errors.UnknownApiResponseError, TimeoutError):
        raise ModelError(Trouble.BUSY) from None


def _classify(code: int, body: str) -> ModelError:
    if is_credit_spent(code, body):
        return ModelError(Trouble.CREDIT)
    if code == 429:
        if is_day_spent(body):
            return ModelError(Trouble.DAY_QUOTA)
        delay = retry_seconds(body)
        if delay is None:
            return ModelError(Trouble.BUSY)
        return ModelError(Trouble.MINUTE_QUOTA, delay)
    if code in (401, 403) or "API_KEY_INVALID" in body or "FAILED_PRECONDITION" in body:
        return ModelError(Trouble.KEY)
    if code == 404:
        return ModelError(Trouble.RETIRED)
    if code == 413 or "input token count" in body:
        return ModelError(Trouble.TOO_LONG)
    if code == 400 and re.search("thinking.level", body, re.I):
        return _NoThinkingLevels(Trouble.REQUEST)
    if code == 400 and re.search("mime|image|audio|video|pages", body, re.I):
        return ModelError(Trouble.MEDIA)
    if code == 400:
        return ModelError(Trouble.REQUEST)
    return ModelError(Trouble.BUSY)
