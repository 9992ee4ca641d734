"""The Gemini API with a scripted model. It refuses a history that the real one would refuse."""

import json
import re
import time
from base64 import b64encode, urlsafe_b64decode
from collections import deque
from dataclasses import dataclass, field
from hashlib import md5
from itertools import count, pairwise

from bot.doctor import TRIAL_MESSAGE

from .server import Hangup, Status

KEY = "secret-test-key-for-gemini"
MODELS = ["gemini-3.5-flash-lite", "gemini-3.8-flash", "gemini-3.8-flash-tts", "gemini-embedding-2"]


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    finish: str | None = "STOP"  # None ends the stream early.
    wait: float = 0  # before the first event
    drip: float = 0  # between events
    candidate: dict | None = None  # Sent as it is, in place of the above.


def call(name, /, **arguments):
    return Reply(calls=[(name, arguments)])


def calls(*replies):
    return Reply(calls=[each for reply in replies for each in reply.calls])


def failure(code, message="It failed.", *details):
    return Status(code, {"error": {"code": code, "message": message, "status": "FAILED", "details": list(details)}})


def over_quota(period, seconds):
    return failure(429, "Quota.", {"violations": [{"quotaId": f"RequestsPer{period}"}]}, {"retryDelay": f"{seconds}s"})


@dataclass
class Asked:
    model: str
    body: dict
    at: float = field(default_factory=time.time)

    @property
    def text(self):
        """All that the model was sent."""
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def words(self):
        """The user's own words in the current turn."""
        users = [content for content in self.body["contents"] if content["role"] == "user"]
        texts = [text for content in users for text in parts_of(content, "text")]
        return texts[-1]

    @property
    def results(self):
        return [part["response"] for part in parts_of(self.body["contents"][-1], "functionResponse")]

    @property
    def tools(self):
        names = []
        for tool in self.body.get("tools", []):
            names += [declaration["name"] for declaration in tool.get("functionDeclarations", [])]
        return names


def parts_of(content, kind):
    return [part[kind] for part in content["parts"] if kind in part]


class Gemini:
    """Each request takes the next of `script`: text, a Reply, a failure, or a function that gives one."""

    def __init__(self, server):
        self.script = deque()
        self.asked = []
        self.embedded = []
        self.mistakes = []
        self.otherwise = None  # Answers when the script is empty. Without it, such a request fails the test.
        self.sight = "A picture."  # Answers each request to read a photo or a scan, outside the script.
        self.readings = []
        self.trial = call("get_weather", location="Reykjavik")  # Answers doctor's request, outside the script.
        self.models = list(MODELS)
        self.embedding_failure = None
        self.embedding_wait = 0
        self._signed = {}  # The model that made each signature.
        self._ids = count(1)
        server.routes[r"/v1beta/models"] = self._list
        server.routes[r"/v1beta/models/([^:]+):(streamGenerateContent|generateContent)"] = self._generate
        server.routes[r"/v1beta/models/([^:]+):batchEmbedContents"] = self._embed

    def will(self, *replies):
        self.script.extend(replies)

    def _admit(self, request, model=None):
        key = request.headers["x-goog-api-key"]
        if key != KEY:
            raise failure(400, "API key not valid.", {"reason": "API_KEY_INVALID", "key": key})
        if model and model not in self.models:
            raise failure(404, "No such model.")

    def _list(self, request):
        self._admit(request)
        return {"models": [{"name": f"models/{name}"} for name in self.models]}

    def _embed(self, request, model):
        self._admit(request, model)
        time.sleep(self.embedding_wait)
        if self.embedding_failure:
            raise self.embedding_failure
        inputs = request.json["requests"]
        if len(inputs) > 100:
            raise failure(400, "At most 100.")
        texts = [" ".join(parts_of(each["content"], "text")) for each in inputs]
        self.embedded += texts
        return {"embeddings": [{"values": self.vector(text, inputs[0]["outputDimensionality"])} for text in texts]}

    def vector(self, text, size):
        """Embed a text so that those which share words are close. A test that needs meaning replaces this."""
        values = [0.001] * size
        without_task = re.sub(r"^.*?\| \w+: ", "", text)
        for word in re.findall(r"\w+", without_task.lower()):
            values[int(md5(word.encode()).hexdigest(), 16) % size] += 1
        return values

    def _generate(self, request, model, verb):
        self._admit(request, model)
        asked = Asked(model, request.json)
        is_reading = "You read a picture" in str(asked.body.get("systemInstruction"))
        is_trial = TRIAL_MESSAGE in asked.text
        try:
            self._check(asked)
            is_expected = is_reading or is_trial or self.script or self.otherwise
            assert is_expected, f"an unexpected request: {asked.words[:80]}"
        except AssertionError as mistake:
            self.mistakes.append(mistake)
            raise failure(400, str(mistake)) from None
        if is_reading:
            self.readings.append(asked)
            reply = self._as_reply(self.sight, asked)
        elif is_trial:
            reply = self._as_reply(self.trial, asked)
        else:
            self.asked.append(asked)
            reply = self._as_reply(self.script.popleft() if self.script else self.otherwise, asked)
        time.sleep(reply.wait)
        parts = [{"text": reply.text[at : at + 200]} for at in range(0, len(reply.text), 200)]
        parts += self._call_parts(model, reply)
        whole = self._event(parts, reply.finish, reply.candidate)
        if verb == "generateContent":
            return whole
        if reply.candidate:
            return self._stream([whole], 0)
        events = [self._event([part], None) for part in parts]
        events.append(self._event([{"text": ""}], reply.finish))
        return self._stream(events, reply.drip)

    @staticmethod
    def _as_reply(reply, asked):
        if callable(reply):
            reply = reply(asked)
        if isinstance(reply, Status | Hangup):
            raise reply
        return Reply(reply) if isinstance(reply, str) else reply

    def _call_parts(self, model, reply):
        parts = []
        for name, arguments in reply.calls:
            parts.append({"functionCall": {"name": name, "args": arguments, "id": f"call{next(self._ids)}"}})
        if parts:
            signature = b"\xff\xfe" + parts[0]["functionCall"]["id"].encode()
            self._signed[signature] = model
            parts[0]["thoughtSignature"] = b64encode(signature).decode()
        return parts

    @staticmethod
    def _event(parts, finish, candidate=None):
        if not candidate:
            candidate = {"content": {"role": "model", "parts": parts}}
        if finish:
            candidate = candidate | {"finishReason": finish}
        return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 110}}

    @staticmethod
    def _stream(events, drip):
        for event in events:
            yield f"data: {json.dumps(event)}\r\n\r\n".encode()
            time.sleep(drip)

    def _check(self, asked):
        contents = asked.body["contents"]
        assert contents[0]["role"] == "user", "the first turn must be the user's"
        assert contents[-1]["role"] == "user", "the last turn must be the user's"
        assert all(content["parts"] for content in contents), "a turn has no parts"
        assert not {"temperature", "topP", "topK"} & set(asked.body.get("generationConfig", {}))
        assert len(set(asked.tools)) == len(asked.tools), "a function is declared twice"
        current = []
        for before, content in pairwise([{"parts": []}, *contents]):
            made = parts_of(before, "functionCall")
            answered = parts_of(content, "functionResponse")
            assert [(c["name"], c.get("id")) for c in made] == [(r["name"], r.get("id")) for r in answered]
            assert len(answered) in (0, len(content["parts"])), "results must have a turn to themselves"
            assert '"$ref":' not in json.dumps(answered)
            if parts_of(content, "functionCall"):
                assert before["role"] == "user", "a call must follow the user's turn or a result"
                current.append(next(part for part in content["parts"] if "functionCall" in part))
            elif content["role"] == "user" and not answered:
                current = []
        for part in current:
            signature = part.get("thoughtSignature", "")
            if signature != "skip_thought_signature_validator":
                assert self._signed.get(urlsafe_b64decode(signature)) == asked.model, "a wrong signature"
