"""An OpenAI-compatible server with a scripted model, as strict about roles as a strict chat template."""

import json
import time
from collections import deque
from itertools import pairwise

from .server import Hangup, Status


def text(words, finish="stop", size=3):
    return [*({"content": words[at : at + size]} for at in range(0, len(words), size)), finish]


def native(name, arguments, finish="tool_calls", index=0):
    """A call in fragments. `arguments` is JSON text, so that it can be broken."""
    opening = {"index": index, "id": f"id-{name}", "function": {"name": name, "arguments": ""}}
    rest = ({"index": index, "function": {"arguments": arguments[at : at + 5]}} for at in range(0, len(arguments), 5))
    return [*({"tool_calls": [piece]} for piece in (opening, *rest)), finish]


class LocalServer:
    """Each request takes the next of `script`: text, deltas and then a finish reason, or a failure."""

    def __init__(self, server):
        self.script, self.asked, self.mistakes = deque(), [], []
        self.card, self.key, self.drip = {"id": "small"}, None, 0
        self.env = {"CHAT_MODELS": "local:small", "LOCAL_MODEL_URL": f"{server.url}/v1"}
        self.env |= {"GEMINI_API_KEY": None, "EMBEDDER": "none"}
        server.routes["/v1/models"] = lambda request: self._admit(request) or {"data": [self.card]}
        server.routes["/v1/chat/completions"] = self._complete

    def will(self, *replies):
        self.script.extend(replies)

    def results(self):
        return [json.loads(message["content"]) for message in self.asked[-1]["messages"] if message["role"] == "tool"]

    def tools(self, at=-1):
        return [tool["function"]["name"] for tool in self.asked[at].get("tools", [])]

    def _admit(self, request):
        if self.key and request.headers["Authorization"] != f"Bearer {self.key}":
            raise Status(401, {"error": "Invalid API Key"})

    def _complete(self, request):
        self._admit(request)
        self.asked.append(body := request.json)
        roles = [message["role"] for message in body["messages"]]
        allowed = {"system user", "user assistant", "assistant user", "assistant tool", "tool tool", "tool assistant"}
        made = [call["id"] for message in body["messages"] for call in message.get("tool_calls", [])]
        answered = [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"]
        if not {" ".join(pair) for pair in pairwise(roles)} <= allowed or made != answered or not self.script:
            self.mistakes.append(roles)
            raise Status(400, {"error": "Roles must alternate."})
        if isinstance(reply := self.script.popleft(), Status | Hangup):
            raise reply
        return self._stream(text(reply) if isinstance(reply, str) else reply)

    def _stream(self, reply):
        *deltas, finish = reply
        events = [{"choices": [{"delta": delta, "finish_reason": None}]} for delta in deltas]
        if finish:
            events.append({"choices": [{"delta": {}, "finish_reason": finish}]})
            events.append({"choices": [], "usage": {"prompt_tokens": 70, "completion_tokens": 7}})
        for event in events:
            yield f"data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()
            time.sleep(self.drip)
        yield b"data: [DONE]\n\n" if finish else b"\n"
