"""An OpenAI-compatible server with a scripted model, as strict about roles as a strict chat template."""

import json
import time
from collections import deque
from itertools import pairwise

from .server import Hangup, Status

IMAGE_TOKENS = 3000
ROLE_PAIRS = {"system user", "user assistant", "assistant user", "assistant tool", "tool tool", "tool assistant"}


def text(words, finish="stop", size=3):
    deltas = [{"content": words[at : at + size]} for at in range(0, len(words), size)]
    return [*deltas, finish]


def reasoning(words, field="reasoning_content"):
    """Deltas that a server has set apart as thought. A reply goes on with `text`, or with a finish reason."""
    return [{field: words[at : at + 3]} for at in range(0, len(words), 3)]


def native(name, arguments, finish="tool_calls", index=0):
    """A call in fragments. `arguments` is JSON text, so that it can be broken."""
    fragments = [{"index": index, "id": f"id-{name}", "function": {"name": name, "arguments": ""}}]
    for at in range(0, len(arguments), 5):
        fragments.append({"index": index, "function": {"arguments": arguments[at : at + 5]}})
    deltas = [{"tool_calls": [fragment]} for fragment in fragments]
    return [*deltas, finish]


class LocalServer:
    """Each request takes the next of `script`: text, deltas and then a finish reason, or a failure."""

    def __init__(self, server):
        self.script = deque()
        self.asked = []
        self.mistakes = []
        self.card = {"id": "small"}
        self.key = None
        self.drip = 0
        self.refused = []  # The requests that were too large.
        self._server = server
        self._context = None
        self._bytes_per_token = None
        self.env = {"CHAT_MODELS": "local:small", "LOCAL_MODEL_URL": f"{server.url}/v1"}
        self.env |= {"GEMINI_API_KEY": None, "EMBEDDER": "none"}
        server.routes["/v1/models"] = self._list
        server.routes["/v1/chat/completions"] = self._complete

    def will(self, *replies):
        self.script.extend(replies)

    def results(self):
        return [json.loads(message["content"]) for message in self.asked[-1]["messages"] if message["role"] == "tool"]

    def tools(self, at=-1):
        return [tool["function"]["name"] for tool in self.asked[at].get("tools", [])]

    def be_ollama(self, parameters=None):
        """Act as Ollama. With no `parameters`, it is behind a proxy that passes only /v1."""
        self.card |= {"owned_by": "library"}
        if parameters is None:
            return

        def show(request):
            assert request.method == "POST"
            assert request.json["model"] == self.card["id"]
            return {"parameters": parameters} if parameters else {"details": {}}

        self._server.routes["/api/ps"] = lambda request: {"models": []}
        self._server.routes["/api/show"] = show

    def be_vllm(self, context, bytes_per_token=4, listed=True):
        """Act as vLLM, which counts tokens and refuses what would pass its context. A proxy may hide the size."""
        self._context = context
        self._bytes_per_token = bytes_per_token
        if listed:
            self.card |= {"owned_by": "vllm", "max_model_len": context}

    def _prompt_tokens(self, body):
        if not self._context:
            return 70
        prompt = json.dumps([body["messages"], body.get("tools")], ensure_ascii=False)
        return int(len(prompt.encode()) / self._bytes_per_token) + IMAGE_TOKENS * prompt.count("data:image/")

    def _check_size(self, body):
        prompt_tokens = self._prompt_tokens(body)
        reply_tokens = body.get("max_tokens", 1)
        if self._context and prompt_tokens + reply_tokens > self._context:
            self.refused.append(body)
            complaint = (
                f"This model's maximum context length is {self._context} tokens. However, you requested "
                f"{reply_tokens} output tokens and your prompt contains at least {prompt_tokens} input tokens."
            )
            raise Status(400, {"error": {"message": complaint, "type": "BadRequestError", "code": 400}})

    def _admit(self, request):
        if self.key and request.headers["Authorization"] != f"Bearer {self.key}":
            raise Status(401, {"error": "Invalid API Key"})

    def _list(self, request):
        self._admit(request)
        return {"data": [self.card]}

    def _complete(self, request):
        self._admit(request)
        body = request.json
        self._check_size(body)
        if "You read a picture" in str(body["messages"][0]):  # In the background, outside the script.
            return self._stream(text("A picture."), 70)
        self.asked.append(body)
        roles = [message["role"] for message in body["messages"]]
        pairs = {" ".join(pair) for pair in pairwise(roles)}
        made = [call["id"] for message in body["messages"] for call in message.get("tool_calls", [])]
        answered = [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"]
        if not pairs <= ROLE_PAIRS or made != answered or not self.script:
            self.mistakes.append(roles)
            raise Status(400, {"error": "Roles must alternate."})
        reply = self.script.popleft()
        if isinstance(reply, Status | Hangup):
            raise reply
        if isinstance(reply, str):
            reply = text(reply)
        return self._stream(reply, self._prompt_tokens(body))

    def _stream(self, reply, prompt_tokens):
        *deltas, finish = reply
        if self._context and prompt_tokens + len(deltas) > self._context:
            deltas = deltas[: self._context - prompt_tokens]
            finish = "length"
        events = [{"choices": [{"delta": delta, "finish_reason": None}]} for delta in deltas]
        if finish:
            events.append({"choices": [{"delta": {}, "finish_reason": finish}]})
            events.append({"choices": [], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 7}})
        for event in events:
            yield f"data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()
            time.sleep(self.drip)
        yield b"data: [DONE]\n\n" if finish else b"\n"
