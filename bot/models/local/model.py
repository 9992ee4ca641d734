"""Asking a local model, and learning from what its server refuses."""

import math
import re
from dataclasses import dataclass
from functools import partial

import httpx2
from pydantic_core import from_json

from memory.ledger import Ledger
from tools.kit.tool import Tool

from ..base import FAILED, LOCAL, Model, ModelError, Prompt, Step, Trouble, Turn, Watcher, unwatched
from .examples import examples_of
from .prompt_trimming import estimate_tokens, reply_reserve
from .request import FUNCTIONGEMMA, LONGEST_REPLY, Option, request_body
from .server import Description, Server
from .small.errands import Errands
from .stream import StreamedReply
from .tool_choice import ToolChooser
from .wire import ChatRequest, Chunk

FEW_TOOLS = 8
ALL_BUT_HISTORY = 8192  # tokens that tools, recall, a message and its reply may take

# Servers tell these errors apart only by their words.
TOO_LARGE = re.compile(r"context.(size|length|window)|model.len|too long|max_\w*tokens", re.IGNORECASE)
TOO_LARGE_BY_MAX_TOKENS = re.compile(r"max_\w*tokens|maximum context length", re.IGNORECASE)
STATED_CONTEXT = re.compile(r"(?:(?:context|model) length (?:is|of)(?: only)?|n_ctx)\W+([1-9]\d*)")
TOOLS_REFUSED = re.compile("support tools|tool.choice|--jinja")
SAMPLING_REFUSED = re.compile("temperature|top_p")
SCHEMA_REFUSED = re.compile("response_format|schema|grammar|guided", re.IGNORECASE)
MEDIA_REFUSED = re.compile("image|vision|modal|content type", re.IGNORECASE)
CALL_UNPARSED = re.compile(r"pars\w+ (tool.call|input)", re.IGNORECASE)


class _OptionRefused(Exception):
    """The server refused a part of the request, which is left out from now on."""


class _Overflow(Exception):
    """The prompt was larger than its estimate, or the context smaller than was thought."""


@dataclass(frozen=True)
class _Complaint:
    """What a server said against a request. The words are empty if it said nothing."""

    words: str
    status: int = 500  # An error in mid-stream has no status of its own.


class LocalModel:
    def __init__(self, server: Server, ledger: Ledger, name: str, chooser: ToolChooser) -> None:
        self.name = name
        self._chooser = chooser
        self._server = server
        self._ledger = ledger
        self._served_as = name.removeprefix(LOCAL)
        self._context = 0  # as the server last told it
        self._refused: set[Option] = set()
        self._begins_in_thought = False

    async def generate(self, prompt: Prompt, watch: Watcher = unwatched) -> Step:
        if not all(blob.mime.startswith("image/") for blob in prompt.media):
            raise ModelError(Trouble.MEDIA)
        description = await self._server.describe(self._served_as)
        ask = partial(self._ask_within_context, description)
        if self._needs_leading(prompt, description):
            return await Errands(prompt, self._chooser, ask, self.name).next_step(watch)
        return await ask(prompt, watch)

    def _needs_leading(self, prompt: Prompt, description: Description) -> bool:
        """Whether this is a small model with no training in calls, and a message that its own words decide."""
        takes_tools = description.takes_tools and Option.TOOLS not in self._refused
        if takes_tools or not description.is_small or FUNCTIONGEMMA.search(self._served_as):
            return False
        is_silent_run = any(tool.quiet_only for tool in prompt.tools)
        return bool(prompt.tools) and not (prompt.media or prompt.turn.quoted or is_silent_run)

    async def _best_tools(self, prompt: Prompt) -> list[Tool]:
        """Those that fit the message, with the last turn's for a follow-up such as "at six"."""
        if not prompt.tools or not prompt.may_call:
            return []
        by_name = {tool.name: tool for tool in prompt.tools}
        ranked = list(await self._chooser.rank(prompt.turn.text, prompt.tools))
        last_turn = next((turn for turn in reversed(prompt.history) if turn.steps), Turn(""))
        follow_ups = [call.name for call in last_turn.calls]
        if last_turn.text:
            follow_ups += list(await self._chooser.rank(last_turn.text, prompt.tools))[:1]
        names = [tool.name for tool in prompt.tools if tool.quiet_only]
        for name in [*ranked[:3], *follow_ups, *ranked]:
            names += [name, examples_of(name).after.get("tool", "")]
        return [by_name[name] for name in dict.fromkeys(names) if name in by_name][:FEW_TOOLS]

    async def _ask_within_context(self, description: Description, prompt: Prompt, watch: Watcher) -> Step:
        """Ask, with a shorter prompt each time that it overflows, until there is nothing more to cut."""
        best_tools = await self._best_tools(prompt)
        self._context = description.context
        budget = description.context
        overflowed_size = math.inf
        while True:
            body = request_body(prompt, best_tools, self._served_as, description, budget, self._refused)
            size = estimate_tokens([body["messages"], body.get("tools")])
            if size >= overflowed_size:
                budget = budget * 3 // 4
                continue
            try:
                return await self._ask(body, prompt, watch)
            except _OptionRefused:
                budget = min(budget, self._context)
            except _Overflow:
                budget = min(budget, self._context)
                overflowed_size = size

    def sure_history(self) -> float:
        return self._context - ALL_BUT_HISTORY

    async def successor(self) -> Model | None:
        return None

    async def _ask(self, body: ChatRequest, prompt: Prompt, watch: Watcher) -> Step:
        reply = StreamedReply(
            [tool.name for tool in prompt.tools], is_guided="response_format" in body and not prompt.schema
        )
        try:
            complaint = await self._send(body, reply, watch)
            if "tools" in body and CALL_UNPARSED.search(complaint.words):
                reply.finish = "stop"
                reply.call_error = "the server could not parse it"
            elif complaint.words or not reply.finish:
                raise self._learn_from(complaint, body, has_media=bool(prompt.media))
        finally:
            purpose = prompt.purpose if reply.finish else FAILED
            self._ledger.record(prompt.user, self.name, purpose, reply.prompt_tokens, reply.completion_tokens)
        return self._to_step(reply, prompt)

    def _to_step(self, reply: StreamedReply, prompt: Prompt) -> Step:
        if reply.finish == "length":
            room = self._context - reply.prompt_tokens
            if 0 <= room < reply_reserve(self._context) // 2:
                raise _Overflow  # The prompt was let in, but it left the reply next to no room.
            if self._is_still_thinking(reply):
                return Step(finish="cut", model=self.name)
        self._begins_in_thought = reply.began_in_thought
        step = reply.step(self.name)
        if prompt.schema:
            step.text = reply.json_text()
        return step

    def _is_still_thinking(self, reply: StreamedReply) -> bool:
        """Whether this model's template opens a thought, which the reply has not closed yet."""
        return self._begins_in_thought and not reply.began_in_thought

    async def _send(self, body: ChatRequest, reply: StreamedReply, watch: Watcher) -> _Complaint:
        """Send the request, and read what comes into `reply`."""
        url = f"{self._server.url}/chat/completions"
        try:
            async with self._server.client.stream("POST", url, json=body) as response:
                if response.is_success:
                    return await self._read_events(response, reply, watch, has_limit="max_tokens" in body)
                content = await response.aread()
                return _Complaint(content.decode(errors="replace"), response.status_code)
        except (httpx2.HTTPError, ValueError, TypeError, AttributeError):  # The last three: it is not this protocol.
            raise ModelError(Trouble.BUSY) from None

    async def _read_events(
        self, response: httpx2.Response, reply: StreamedReply, watch: Watcher, has_limit: bool
    ) -> _Complaint:
        response.headers["Content-Type"] = "text/event-stream"  # The reader insists on it, and a proxy may drop it.
        error = ""
        async for event in httpx2.EventSource(response):
            data = event.data.strip()
            if data == "[DONE]":
                if not reply.finish and not error:
                    reply.finish = "stop"
            elif data:
                chunk: Chunk = from_json(data)
                if "error" in chunk:
                    error = str(chunk["error"])
                else:
                    reply.add(chunk)
                    watch("" if self._is_still_thinking(reply) else reply.draft)
            runs_on = not has_limit and reply.deltas > LONGEST_REPLY
            if reply.is_looping or runs_on:
                reply.finish = "length"
                break
        return _Complaint(error)

    def _learn_from(self, complaint: _Complaint, body: ChatRequest, has_media: bool) -> Exception:
        """Note what a refusal teaches about the server, and return what to raise for it."""
        error = _classify(complaint, has_media)
        too_long = error.trouble is Trouble.TOO_LONG
        stated = STATED_CONTEXT.search(complaint.words)
        if too_long and stated:
            self._context = min(self._context, int(stated[1]))
        option = _refused_option(complaint, error.trouble, body)
        if option:
            self._refused.add(option)
            return _OptionRefused()
        return _Overflow() if too_long else error


def _refused_option(complaint: _Complaint, trouble: Trouble, body: ChatRequest) -> Option | None:
    if "tools" in body and TOOLS_REFUSED.search(complaint.words):
        return Option.TOOLS
    if "response_format" in body and trouble is not Trouble.TOO_LONG and SCHEMA_REFUSED.search(complaint.words):
        return Option.SCHEMA
    if "max_tokens" in body and trouble is Trouble.TOO_LONG and TOO_LARGE_BY_MAX_TOKENS.search(complaint.words):
        return Option.MAX_TOKENS
    if "temperature" in body and trouble is Trouble.REQUEST and SAMPLING_REFUSED.search(complaint.words):
        return Option.SAMPLING
    return None


def _classify(complaint: _Complaint, has_media: bool) -> ModelError:
    """Name the trouble, by the words where the status misleads: llama.cpp refuses an image with a 500."""
    if complaint.status in (401, 403):
        return ModelError(Trouble.KEY)
    if complaint.status == 413 or TOO_LARGE.search(complaint.words):
        return ModelError(Trouble.TOO_LONG)
    if has_media and MEDIA_REFUSED.search(complaint.words):
        return ModelError(Trouble.MEDIA)
    if complaint.status == 404:
        return ModelError(Trouble.RETIRED, wait=30)  # Its owner may be fetching it right now.
    if complaint.status in (400, 422):
        return ModelError(Trouble.REQUEST)
    return ModelError(Trouble.BUSY)
