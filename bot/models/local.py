"""A model on an OpenAI-compatible server: Ollama, llama.cpp, LM Studio, mlx-lm, vLLM."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import httpx
from cachetools import TTLCache
from pydantic_core import from_json, to_json

from memory.ledger import Ledger
from tools.kit.http import tls_context
from tools.kit.tool import Tool

from .base import FAILED, LOCAL, Model, ModelError, Prompt, Step, Trouble, Turn, Watcher, unwatched
from .functiongemma import STOPS, TRIGGER
from .inline import fill_slots, slot_for
from .prompt_trimming import fit, reply_reserve, tokens
from .sampling import may_be_ollama, sampling_for
from .stream import Stream

SILENCE_SECONDS = 300  # A processor can take minutes to load a model and read a prompt.
LISTING_SECONDS = 5
SAMPLING_SECONDS = 600  # How long a model's own values are trusted not to have changed.
LONGEST_REPLY = 8192
ALL_BUT_HISTORY = 8192  # tokens that tools, recall, a message and its reply may take
ON_DEMAND = {"/api/ps", "/api/v0/models"}  # Ollama and LM Studio, which tell the size only of a model that is loaded.
CONTEXT_FIELDS = ("n_ctx", "max_model_len", "context_length", "loaded_context_length")
# Servers' own words for a request that is too large, for one that max_tokens made so, and for their context's size.
TOO_LARGE = re.compile(r"context.(size|length|window)|model.len|too long|max_\w*tokens", re.IGNORECASE)
REPLY_COUNTED = re.compile(r"max_\w*tokens|maximum context length", re.IGNORECASE)
STATED_CONTEXT = re.compile(r"(?:(?:context|model) length (?:is|of)(?: only)?|n_ctx)\W+([1-9]\d*)")
WRITTEN_TOOLS = """

Tools, one a line:
{tools}
To use one, write only <tool_call>{{"name": "its name", "arguments": {{...}}}}</tool_call> and wait for the result."""


@dataclass
class Description:
    """What a server says of one model."""

    context: int
    takes_tools: bool  # Its chat template has a place for them.
    counts_reply: bool  # It refuses a max_tokens that the context has no room for, as vLLM does.
    sampling: dict[str, float]  # Empty where the server's own settings hold.


class Server:
    def __init__(self, url: str, key: str | None, context: int | None) -> None:
        self.url, self._context = url, context
        self._pages = {"/props", *ON_DEMAND}  # Those that it lacks are asked for only once.
        self._sampling: TTLCache[str, dict[str, float]] = TTLCache(100, SAMPLING_SECONDS)
        self.client = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(SILENCE_SECONDS, connect=4),
            event_hooks={"request": [fill_slots]},
            verify=tls_context(),
            trust_env=False,  # What is meant to stay at home does not go through a proxy.
        )

    async def listing(self) -> list[dict[str, Any]] | None:
        """Its models, or None if it has no list. Raises ModelError if it is down or refuses the key."""
        response = await self._get(f"{self.url}/models")
        if response.status_code in (401, 403):
            raise ModelError(Trouble.KEY)
        return _entries(_page(response)) if response.is_success else None

    async def describe(self, name: str) -> Description:
        """What the server says of this model now. This also shows that the server is alive."""
        listed, pages = await self.listing() or [], {}
        for path in list(self._pages):
            response = await self._get(self.url.removesuffix("/v1") + path)
            pages[path] = _page(response)
            if response.is_client_error or (response.is_success and _page(response).keys() <= {"error"}):
                self._pages.discard(path)
        props = pages.get("/props", {})
        entries = [*listed, *(entry for page in pages.values() for entry in _entries(page))]
        mine = [entry for entry in entries if entry.get("id", entry.get("name")) in (name, f"{name}:latest")]
        sources = [*mine, *(entry.get("meta") for entry in mine), props.get("default_generation_settings")]
        facts = [fact for fact in sources if isinstance(fact, dict)]
        told = [size for fact in facts for key in CONTEXT_FIELDS if (size := fact.get(key))]
        context = self._context or min(told, default=4096 if self._pages & ON_DEMAND else 8192)
        # All of its models are looked at, since some servers answer to a name that they do not list.
        sampling = await self._ollama_sampling(name) if may_be_ollama([*facts, *entries]) else {}
        return Description(
            context=context,
            takes_tools=props.get("chat_template_caps", {}).get("supports_tools", True),
            counts_reply=any(fact.get("max_model_len") for fact in facts),
            sampling=sampling,
        )

    async def _ollama_sampling(self, name: str) -> dict[str, float]:
        """The defaults where /api/show does not answer, as behind a proxy that passes only /v1."""
        sampling = self._sampling.get(name)
        if sampling:
            return sampling
        url = self.url.removesuffix("/v1") + "/api/show"
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                response = await self.client.post(url, json={"model": name})
        except (httpx.HTTPError, TimeoutError):
            return sampling_for({})
        sampling = sampling_for(_page(response))
        if response.is_success or "/api/ps" not in self._pages:  # Or else Ollama may still be fetching the model.
            self._sampling[name] = sampling
        return sampling

    async def _get(self, url: str) -> httpx.Response:
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                return await self.client.get(url)
        except (httpx.HTTPError, TimeoutError):
            raise ModelError(Trouble.BUSY) from None


class _AskAgain(Exception):
    """The server refused a part of the request, which is left out from now on."""


class _Overflow(Exception):
    """The prompt was larger than its estimate, or the context smaller than was thought."""


class Local:
    def __init__(self, server: Server, ledger: Ledger, name: str) -> None:
        self._server, self._ledger, self.name = server, ledger, name
        self._served_as = name.removeprefix(LOCAL)
        self._functiongemma = bool(re.search("function.?gemma", name, re.IGNORECASE))
        self._context = 0  # as the server last told it
        self._refused: set[str] = set()  # tools, sampling or max_tokens
        self._begins_in_thought = False

    async def generate(self, prompt: Prompt, watch: Watcher = unwatched) -> Step:
        """AskAgent, with a shorter prompt each time that it overflows, until `fit` finds nothing more to cut."""
        if not all(blob.mime.startswith("image/") for blob in prompt.media):
            raise ModelError(Trouble.MEDIA)
        description = await self._server.describe(self._served_as)
        self._context = description.context
        budget = description.context
        overflowed_size = math.inf
        while True:
            body = self._body(prompt, description, budget)
            size = tokens([body["messages"], body.get("tools")])
            if size >= overflowed_size:
                budget = budget * 3 // 4
                continue
            try:
                return await self._ask(body, prompt, watch)
            except _AskAgain:
                budget = min(budget, self._context)
            except _Overflow:
                budget = min(budget, self._context)
                overflowed_size = size

    def sure_history(self) -> float:
        return self._context - ALL_BUT_HISTORY

    async def successor(self) -> Model | None:
        return None

    async def _ask(self, body: dict[str, Any], prompt: Prompt, watch: Watcher) -> Step:
        reply = Stream(expects_calls=bool(prompt.tools))
        try:
            await self._stream(body, reply, watch, bool(prompt.media))
        finally:
            used = (reply.usage.get(name) or 0 for name in ("prompt_tokens", "completion_tokens"))
            self._ledger.record(prompt.user, self.name, prompt.purpose if reply.finish else FAILED, *used)
        room = self._context - (reply.usage.get("prompt_tokens") or 0)
        if reply.finish == "length" and 0 <= room < reply_reserve(self._context) // 2:
            raise _Overflow  # The prompt was let in, but it left the reply next to no room.
        if self._begins_in_thought and not reply.began_in_thought and reply.finish == "length":
            return Step(finish="cut", model=self.name)  # It never got past its reasoning.
        self._begins_in_thought = reply.began_in_thought
        step = reply.step(self.name)
        if prompt.schema:
            step.text = reply.json_text()
        return step

    async def _stream(self, body: dict[str, Any], reply: Stream, watch: Watcher, has_media: bool) -> None:
        status, complaint = 500, ""
        try:
            async with self._server.client.stream("POST", f"{self._server.url}/chat/completions", json=body) as answer:
                if not answer.is_success:
                    status, complaint = answer.status_code, (await answer.aread()).decode(errors="replace")
                else:
                    async for event in _events(answer):
                        if event == b"[DONE]":
                            reply.finish = reply.finish or ("" if complaint else "stop")
                        elif "error" in (chunk := from_json(event)):
                            complaint = str(chunk["error"])
                        else:
                            reply.add(chunk)
                            watch("" if self._begins_in_thought and not reply.began_in_thought else reply.draft)
                        if reply.is_looping or ("max_tokens" not in body and reply.deltas > LONGEST_REPLY):
                            reply.finish = "length"
                            break
        except (httpx.HTTPError, ValueError, TypeError, AttributeError):  # The last three: it is not this protocol.
            raise ModelError(Trouble.BUSY) from None
        if re.search(r"pars\w+ (tool.call|input)", complaint, re.IGNORECASE) and "tools" in body:
            reply.finish, reply.fault = "stop", "the server could not parse it"
        elif complaint or not reply.finish:
            raise self._failure(body, status, complaint, has_media)

    def _failure(self, body: dict[str, Any], status: int, complaint: str, has_media: bool) -> Exception:
        """Note what a refusal teaches about the server, and return what to raise for it."""
        error = _classify(status, complaint, has_media)
        too_long = error.trouble is Trouble.TOO_LONG
        stated = STATED_CONTEXT.search(complaint)
        if too_long and stated:
            self._context = min(self._context, int(stated[1]))
        if "tools" in body and re.search("support tools|tool.choice|--jinja", complaint):
            self._refused.add("tools")
        elif "max_tokens" in body and too_long and REPLY_COUNTED.search(complaint):
            self._refused.add("max_tokens")
        elif "temperature" in body and error.trouble is Trouble.REQUEST and re.search("temperature|top_p", complaint):
            self._refused.add("sampling")
        else:
            return _Overflow() if too_long else error
        return _AskAgain()

    def _body(self, prompt: Prompt, description: Description, context: int) -> dict[str, Any]:
        """The request, cut to this context. Tools, calls and results go in plain text if the template lacks them."""
        in_writing = "tools" in self._refused or not description.takes_tools
        if prompt.schema:
            prompt = replace(prompt, system=f"{prompt.system}\n\nReply in JSON of this schema: {_json(prompt.schema)}")
        if self._functiongemma and prompt.tools:
            prompt = replace(prompt, system=TRIGGER)  # It was trained on this sentence alone.
        prompt, room = fit(prompt, context, few_tools=self._functiongemma)
        body: dict[str, Any] = {"model": self._served_as, "stream": True, "stream_options": {"include_usage": True}}
        # A server that counts the reply stops at its context's end by itself, and `_stream` stops it before that.
        if not description.counts_reply and "max_tokens" not in self._refused:
            body["max_tokens"] = min(room, LONGEST_REPLY)
        if "sampling" not in self._refused:
            body |= description.sampling
        # Ollama ignores tool_choice, so a model that may not call is shown no tools.
        system, declared = prompt.system, [self._declare(tool) for tool in prompt.tools if prompt.may_call]
        if declared and in_writing:
            system += WRITTEN_TOOLS.format(tools="\n".join(map(_json, declared)))
        elif declared:
            body["tools"] = [{"type": "function", "function": function} for function in declared]
        if self._functiongemma:
            body["stop"] = STOPS
        if prompt.schema:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": prompt.schema}}
        return body | {"messages": [{"role": "system", "content": system}, *_messages(prompt, in_writing)]}

    def _declare(self, tool: Tool) -> dict[str, Any]:
        arguments = dict(tool.parameters.get("properties", {}))
        for name, schema in arguments.items():
            if self._functiongemma and "enum" in schema:  # Ollama's prompt for it leaves the choices out.
                choices = f"{schema.get('description', '')} One of: {', '.join(map(str, schema['enum']))}."
                arguments[name] = schema | {"description": choices.strip()}
        parameters = tool.parameters | {"properties": arguments}
        return {"name": tool.name, "description": tool.description, "parameters": parameters}


def _messages(prompt: Prompt, in_writing: bool) -> Iterator[dict[str, Any]]:
    """Strict templates want roles to alternate, so a note joins the user's next message."""
    before: list[str] = []
    numbers = count()
    for turn in prompt.history:
        before += filter(None, [turn.context, turn.text])
        if turn.steps:
            yield {"role": "user", "content": "\n".join(before)}
            yield from _steps(turn, numbers, in_writing)
            before = []
    context = "\n".join([*before, prompt.turn.context]).strip()
    urls = (f"data:{blob.mime};base64,{slot_for(blob)}" for blob in prompt.media)
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    texts = [{"type": "text", "text": text} for text in (context, prompt.turn.text) if text]
    yield {"role": "user", "content": [*images, *texts]}
    yield from _steps(prompt.turn, numbers, in_writing)


def _steps(turn: Turn, numbers: Iterator[int], in_writing: bool) -> Iterator[dict[str, Any]]:
    for step in turn.steps:
        results = [_json(call.result and call.result.response) for call in step.calls]
        if not step.calls:
            yield {"role": "assistant", "content": step.text}
        elif in_writing:
            written = (
                f"<tool_call>{_json({'name': c.name, 'arguments': c.arguments})}</tool_call>" for c in step.calls
            )
            yield {"role": "assistant", "content": "\n".join([step.text, *written]).strip()}
            yield {"role": "user", "content": "\n".join(f"<tool_response>{text}</tool_response>" for text in results)}
        else:
            ids = [f"call{next(numbers):05}" for _call in step.calls]  # Mistral's template wants nine characters.
            calls = [
                {"id": id, "type": "function", "function": {"name": call.name, "arguments": _json(call.arguments)}}
                for id, call in zip(ids, step.calls, strict=True)
            ]
            yield {"role": "assistant", "content": step.text, "tool_calls": calls}
            for id, call, result in zip(ids, step.calls, results, strict=True):
                yield {"role": "tool", "tool_call_id": id, "name": call.name, "content": result}


async def _events(response: httpx.Response) -> AsyncIterator[bytes]:
    """By bytes, since httpx would also end a line at a U+2028 in the model's text."""
    rest = b""
    async for received in response.aiter_bytes():
        *lines, rest = (rest + received).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and (event := line[5:].strip()):
                yield event


def _classify(status: int, complaint: str, has_media: bool) -> ModelError:
    """By the words where it must be: llama.cpp, for one, refuses an image with a 500."""
    if status in (401, 403):
        return ModelError(Trouble.KEY)
    if status == 413 or TOO_LARGE.search(complaint):
        return ModelError(Trouble.TOO_LONG)
    if has_media and re.search("image|vision|modal|content type", complaint, re.IGNORECASE):
        return ModelError(Trouble.MEDIA)
    if status == 404:
        return ModelError(Trouble.RETIRED, wait=30)  # Its owner may be fetching it right now.
    return ModelError(Trouble.REQUEST if status in (400, 422) else Trouble.BUSY)


def _page(response: httpx.Response) -> dict[str, Any]:
    with suppress(ValueError):
        if response.is_success and isinstance(page := response.json(), dict):
            return page
    return {}


def _entries(page: dict[str, Any]) -> list[dict[str, Any]]:
    return [entry for entry in page.get("data") or page.get("models") or [] if isinstance(entry, dict)]


def _json(value: object) -> str:
    return to_json(value).decode()
