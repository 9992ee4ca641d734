"""A model on an OpenAI-compatible server: Ollama, llama.cpp, LM Studio, mlx-lm, vLLM."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

import httpx
from pydantic_core import from_json, to_json

from memory.ledger import Ledger
from tools.kit.http import tls_context
from tools.kit.tool import Tool

from .base import FAILED, LOCAL, Model, ModelError, Prompt, Step, Trouble, Turn, Watcher, unwatched
from .fitting import fit
from .functiongemma import STOPS, TRIGGER
from .inline import fill_slots, slot_for
from .stream import Stream

SILENCE_SECONDS = 300  # A processor can take minutes to load a model and read a prompt.
LISTING_SECONDS = 5
LONGEST_REPLY = 8192
ALL_BUT_HISTORY = 8192  # tokens that tools, recall, a message and its reply may take
ON_DEMAND = {"/api/ps", "/api/v0/models"}  # Ollama and LM Studio, which tell the size only of a model that is loaded.
CONTEXT_FIELDS = ("n_ctx", "max_model_len", "context_length", "loaded_context_length")
WRITTEN_TOOLS = """

Tools, one a line:
{tools}
To use one, write only <tool_call>{{"name": "its name", "arguments": {{...}}}}</tool_call> and wait for the result."""


class Server:
    def __init__(self, url: str, key: str | None, context: int | None) -> None:
        self.url, self._context = url, context
        self._pages = {"/props", *ON_DEMAND}  # Those that it lacks are asked for only once.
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

    async def describe(self, name: str) -> tuple[int, bool]:
        """A model's context size, and whether its template takes tools. This also shows that the server is alive."""
        listed, pages = await self.listing() or [], {}
        for path in list(self._pages):
            response = await self._get(self.url.removesuffix("/v1") + path)
            pages[path] = _page(response)
            if response.is_client_error or (response.is_success and _page(response).keys() <= {"error"}):
                self._pages.discard(path)
        props = pages.get("/props", {})
        entries = [*listed, *(entry for page in pages.values() for entry in _entries(page))]
        mine = [entry for entry in entries if entry.get("id", entry.get("name")) in (name, f"{name}:latest")]
        facts = [*mine, *(entry.get("meta") for entry in mine), props.get("default_generation_settings")]
        told = [size for fact in facts if fact for key in CONTEXT_FIELDS if (size := fact.get(key))]
        context = self._context or min(told, default=4096 if self._pages & ON_DEMAND else 8192)
        return context, props.get("chat_template_caps", {}).get("supports_tools", True)

    async def _get(self, url: str) -> httpx.Response:
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                return await self.client.get(url)
        except (httpx.HTTPError, TimeoutError):
            raise ModelError(Trouble.BUSY) from None


class _NoToolSupport(Exception):
    pass


class Local:
    def __init__(self, server: Server, ledger: Ledger, name: str) -> None:
        self._server, self._ledger, self.name = server, ledger, name
        self._served_as = name.removeprefix(LOCAL)
        self._functiongemma = bool(re.search("function.?gemma", name, re.IGNORECASE))
        self._context = 0  # as the server last told it
        self._refused_tools = self._begins_in_thought = False

    async def generate(self, prompt: Prompt, watch: Watcher = unwatched) -> Step:
        if not all(blob.mime.startswith("image/") for blob in prompt.media):
            raise ModelError(Trouble.MEDIA)
        self._context, takes_tools = await self._server.describe(self._served_as)
        body = self._body(prompt, self._context, in_writing=self._refused_tools or not takes_tools)
        reply = Stream(expects_calls=bool(prompt.tools))
        try:
            await self._stream(body, reply, watch, bool(prompt.media))
        except _NoToolSupport:
            self._refused_tools = True
            return await self.generate(prompt, watch)
        finally:
            used = (reply.usage.get(name) or 0 for name in ("prompt_tokens", "completion_tokens"))
            self._ledger.record(prompt.user, self.name, prompt.purpose if reply.finish else FAILED, *used)
        if self._begins_in_thought and not reply.began_in_thought and reply.finish == "length":
            return Step(finish="cut", model=self.name)  # It never got past its reasoning.
        self._begins_in_thought = reply.began_in_thought
        step = reply.step(self.name)
        if prompt.schema:  # A server that cannot enforce one tends to fence the JSON.
            step.text = re.sub(r"\A```\w*|```\Z", "", step.text).strip()
        return step

    def sure_history(self) -> float:
        return self._context - ALL_BUT_HISTORY

    async def successor(self) -> Model | None:
        return None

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
                        if reply.is_looping:
                            reply.finish = "length"
                            break
        except (httpx.HTTPError, ValueError, TypeError, AttributeError):  # The last three: it is not this protocol.
            raise ModelError(Trouble.BUSY) from None
        if re.search(r"pars\w+ (tool.call|input)", complaint, re.IGNORECASE) and "tools" in body:
            reply.finish, reply.fault = "stop", "the server could not parse it"
        elif re.search("support tools|tool.choice|--jinja", complaint) and "tools" in body:
            raise _NoToolSupport
        elif complaint or not reply.finish:
            raise _classify(status, complaint, has_media)

    def _body(self, prompt: Prompt, context: int, in_writing: bool) -> dict[str, Any]:
        """`in_writing` puts tools, calls and results in plain text, for a chat template that has no place for them."""
        if prompt.schema:
            prompt = replace(prompt, system=f"{prompt.system}\n\nReply in JSON of this schema: {_json(prompt.schema)}")
        if self._functiongemma and prompt.tools:
            prompt = replace(prompt, system=TRIGGER)  # It was trained on this sentence alone.
        prompt, room = fit(prompt, context, few_tools=self._functiongemma)
        body: dict[str, Any] = {"model": self._served_as, "max_tokens": min(room, LONGEST_REPLY)}
        body |= {"stream": True, "stream_options": {"include_usage": True}}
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
    if status == 413 or re.search(r"context.(size|length|window)|too long|max_tokens", complaint, re.IGNORECASE):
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
