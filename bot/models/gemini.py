"""Gemini, through google-genai."""

import asyncio
import json
import math
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, Self

import httpx2
from google import genai
from google.genai import errors, types

from memory.gemini_errors import is_credit_spent, is_day_spent, retry_seconds
from memory.ledger import Ledger
from tools.kit.http import tls_context

from .base import FAILED, Call, Model, ModelError, Prompt, Step, Trouble, Turn, Watcher, unwatched
from .inline import fill_slots, slot_for

UNSIGNED = "skip_thought_signature_validator"
SILENCE_SECONDS = 150  # Beyond every caller's own deadline.
WITHHELD = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE", "MODEL_ARMOR", "IMAGE_")

# The SDK builds each type at its first use. Together, these would stall the event loop in the first turn.
for _large in (types.GenerateContentConfig, types.GenerateContentResponse, types.Candidate, types.Part):
    _large.model_rebuild()


def connect(key: str, url: str) -> genai.Client:
    """A client that takes nothing from the SDK's own environment variables."""

    async def limit_waits(request: httpx2.Request) -> None:
        # The SDK has one timeout for everything, and a host that is down should not get as long as a slow thought.
        request.extensions["timeout"] = httpx2.Timeout(SILENCE_SECONDS, connect=4).as_dict()

    shared = {"verify": tls_context(), "ssl": tls_context()}
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=60)
    options = types.HttpOptions(
        base_url=url,
        api_version="v1beta",
        client_args=shared,
        async_client_args=shared,
        httpx_async_client=httpx2.AsyncClient(
            verify=tls_context(), limits=limits, event_hooks={"request": [limit_waits, fill_slots]}
        ),
    )
    return genai.Client(api_key=key, vertexai=False, http_options=options)


async def list_models(client: genai.Client) -> list[str]:
    with classified_errors():
        async with asyncio.timeout(5):
            listing = await client.aio.models.list(config={"page_size": 1000})
            return [(model.name or "").removeprefix("models/") async for model in listing]


class Gemini:
    def __init__(
        self, client: genai.Client, ledger: Ledger, name: str, successor: Callable[[], Awaitable[Model | None]]
    ) -> None:
        self._client, self._ledger, self.name, self._successor = client, ledger, name, successor
        self._thinks = True

    def sure_history(self) -> float:
        return math.inf

    async def successor(self) -> Model | None:
        return await self._successor()

    async def generate(self, prompt: Prompt, watch: Watcher = unwatched) -> Step:
        step, parts, reason, usage = Step(model=self.name), [], None, None
        thinks = self._thinks
        try:
            with classified_errors():
                stream = await self._client.aio.models.generate_content_stream(
                    model=self.name, contents=".", config=_ready_made(self._body(prompt))
                )
                async for chunk in stream:
                    usage = chunk.usage_metadata or usage
                    if chunk.prompt_feedback and chunk.prompt_feedback.block_reason:
                        reason = "SAFETY"
                    for candidate in chunk.candidates or []:
                        reason = candidate.finish_reason.value if candidate.finish_reason else reason
                        for part in (candidate.content and candidate.content.parts) or []:
                            parts.append(part)
                            if called := part.function_call:
                                step.calls.append(Call(called.name or "unnamed", called.args or {}, called.id))
                            elif part.text and not part.thought:
                                step.text += part.text
                    watch(step.text)
        except _NoThinkingLevels:
            if not thinks:
                raise
            self._thinks = False
            return await self.generate(prompt, watch)
        finally:
            self._record(prompt.user, prompt.purpose if reason else FAILED, usage)
        if reason is None:
            raise ModelError(Trouble.BUSY)  # The stream closed early.
        step.finish = _finish(reason)
        if step.finish != "stop":
            step.calls = []  # Half a plan is not run.
        if step.calls:
            kept = (part for part in parts if part.text != "" or part.thought_signature)
            step.native = [part.model_dump(mode="json", by_alias=True, exclude_none=True) for part in kept]
        return step

    async def request(self, user: int, purpose: str, body: dict[str, Any]) -> types.GenerateContentResponse:
        """One request outside the conversation, such as for speech, with its body as the API spells it."""
        reply = None
        try:
            with classified_errors():
                reply = await self._client.aio.models.generate_content(
                    model=self.name, contents=".", config=_ready_made(body)
                )
                return reply
        finally:
            self._record(user, purpose if reply else FAILED, reply.usage_metadata if reply else None)

    def _record(self, user: int, purpose: str, usage: types.GenerateContentResponseUsageMetadata | None) -> None:
        taken, total = (usage.prompt_token_count or 0, usage.total_token_count or 0) if usage else (0, 0)
        self._ledger.record(user, self.name, purpose, taken, max(0, total - taken))

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        contents = [content for turn in prompt.history for content in self._contents(turn, [])]
        media = [{"inlineData": {"mimeType": blob.mime, "data": slot_for(blob)}} for blob in prompt.media]
        settings: dict[str, Any] = {"thinkingConfig": {"thinkingLevel": "low"}} if self._thinks else {}
        body = {
            "systemInstruction": {"parts": [{"text": prompt.system}]},
            "contents": contents + list(self._contents(prompt.turn, media, current=True)),
            "generationConfig": settings,
        }
        if prompt.tools:
            declarations = [
                {"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters}
                for tool in prompt.tools
            ]
            body["tools"] = [{"functionDeclarations": declarations}]
            if not prompt.may_call:
                body["toolConfig"] = {"functionCallingConfig": {"mode": "NONE"}}
        if prompt.schema:
            settings |= {"responseMimeType": "application/json", "responseJsonSchema": prompt.schema}
        return body

    def _contents(self, turn: Turn, media: list[Any], current: bool = False) -> Iterator[dict[str, Any]]:
        yield {"role": "user", "parts": [*_text(turn.context), *media, *_text(turn.text)]}
        for step in turn.steps:
            calls: list[dict[str, Any]] = [{"functionCall": _named(c) | {"args": c.arguments}} for c in step.calls]
            if calls and current:
                calls[0]["thoughtSignature"] = UNSIGNED  # For a step that another model took.
            if parts := (step.model == self.name and step.native) or _text(step.text) + calls:
                yield {"role": "model", "parts": parts}
            if calls:
                yield {"role": "user", "parts": [{"functionResponse": _response(call)} for call in step.calls]}


class _NoThinkingLevels(ModelError):
    """Older models, and Gemma, refuse the setting."""


class _Uncopied(types.HttpOptions):
    """Spares the body the deep copy that the SDK makes of every config."""

    def __deepcopy__(self, memo: object = None) -> Self:
        return self


def _ready_made(body: dict[str, Any]) -> types.GenerateContentConfig:
    """The body replaces the SDK's own, whose typed objects cost ten times as much CPU to build and convert."""
    return types.GenerateContentConfig(
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        automatic_continuation=False,
        http_options=_Uncopied(extra_body=body),
    )


def _text(text: str) -> list[dict[str, Any]]:
    return [{"text": text}] if text else []


def _named(call: Call) -> dict[str, Any]:
    return {"name": call.name, "id": call.id} if call.id else {"name": call.name}


def _response(call: Call) -> dict[str, Any]:
    assert call.result
    response = call.result.response
    if '"$ref"' in (text := json.dumps(response, ensure_ascii=False)):  # Gemini would try to follow it.
        response = {"output": text}
    return _named(call) | {"response": response}


def _finish(reason: str) -> Literal["stop", "cut", "withheld", "slip"]:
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
        return ModelError(Trouble.BUSY) if delay is None else ModelError(Trouble.MINUTE_QUOTA, delay)
    if code in (401, 403) or "API_KEY_INVALID" in body or "FAILED_PRECONDITION" in body:
        return ModelError(Trouble.KEY)
    if code == 404:
        return ModelError(Trouble.RETIRED)
    if code == 413 or "input token count" in body:
        return ModelError(Trouble.TOO_LONG)
    if code == 400 and re.search("thinking.level", body, re.I):
        return _NoThinkingLevels(Trouble.REQUEST)
    if code == 400:
        return ModelError(Trouble.MEDIA if re.search("mime|image|audio|video|pages", body, re.I) else Trouble.REQUEST)
    return ModelError(Trouble.BUSY)
