"""The Bot API, with the rules by which the real one refuses a message."""

import email
import email.policy
import json
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations, count
from typing import NamedTuple
from urllib.parse import parse_qsl

from .server import Status

TOKEN = "4242:secret-part-of-the-test-token"
BOT = {"id": 4242, "is_bot": True, "first_name": "Scrubjay", "username": "scrubjay_test_bot"}
NESTED = {"entities", "caption_entities", "reply_markup", "link_preview_options", "commands", "scope"}
FILES = {"sendDocument": "document", "sendPhoto": "photo", "sendVoice": "voice"}
SILENT = {"answerCallbackQuery", "sendChatAction", "setMyCommands"}


def refusal(code, description, **parameters):
    return Status(code, {"ok": False, "error_code": code, "description": description, "parameters": parameters})


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def check_text(text, entities, limit=4096):
    encoded = text.encode("utf-16-le")
    if len(encoded) // 2 > limit:
        raise refusal(400, "Bad Request: message is too long")
    assert len(entities) <= 100, "Telegram drops the entities after the hundredth"
    spans = [Span(entity["offset"], entity["offset"] + entity["length"], entity["type"]) for entity in entities]
    for span in spans:
        assert 0 <= span.start < span.end <= len(encoded) // 2
        encoded[2 * span.start : 2 * span.end].decode("utf-16-le")  # Fails on half a surrogate pair.
    outermost_first = sorted(spans, key=lambda span: (span.start, -span.end, span.kind != "blockquote"))
    for outer, inner in combinations(outermost_first, 2):
        if inner.start < outer.end:
            assert inner.end <= outer.end, "entities must nest"
            assert outer.kind not in ("code", "pre")
            assert outer.kind != inner.kind
            assert inner.kind not in ("code", "pre") or outer.kind == "blockquote"


@dataclass
class Shown:
    """A message from the bot, as it reads now."""

    id: int
    chat: int
    method: str
    params: dict
    at: float = field(default_factory=time.time)

    @property
    def text(self):
        return self.params.get("text") or self.params.get("caption", "")

    @property
    def file(self):
        return self.params.get(FILES.get(self.method))

    @property
    def buttons(self):
        rows = self.params.get("reply_markup", {}).get("inline_keyboard", [])
        return [button for row in rows for button in row]

    @property
    def labels(self):
        return [button["text"] for button in self.buttons]

    @property
    def with_labels(self):
        return "\n".join([self.text, *self.labels])

    def as_json(self):
        chat = {"id": self.chat, "type": "private" if self.chat > 0 else "supergroup"}
        fields = {"message_id": self.id, "date": int(self.at), "chat": chat, "from": BOT, "text": self.text}
        topic = self.params.get("message_thread_id")
        if topic:
            fields |= {"message_thread_id": int(topic), "is_topic_message": True}
        if self.buttons:
            fields["reply_markup"] = self.params["reply_markup"]
        return fields


class Telegram:
    def __init__(self, server):
        self.unconfirmed = []
        self.shown = []
        self.posted = set()  # The ids of people's messages that are still in their chats.
        self.calls = []
        self.files = {}
        self.ids = count(100)
        self.polls = 0
        self.webhook = ""
        self.members = defaultdict(dict)  # The users in each group, by id.
        self.titles = defaultdict(lambda: "Family")
        self.interfere = lambda method, params: None  # May raise a refusal.
        self._arrival = threading.Condition()
        server.routes[r"/bot([^/]+)/(\w+)"] = self._call
        server.routes[r"/file/bot[^/]+/(\w+)"] = self._file

    def push(self, **update):
        with self._arrival:
            self.unconfirmed.append({"update_id": next(self.ids), **update})
            self._arrival.notify_all()

    def called(self, method):
        return [params for name, params in self.calls if name == method]

    def _file(self, request, name):
        self.interfere("download", {"file_id": name})
        return self.files[name]

    def _call(self, request, token, method):
        if token != TOKEN:
            raise refusal(401, "Unauthorized")
        params = read_form(request)
        self.interfere(method, params)
        if method != "getUpdates":
            self.calls.append((method, params))
        if method in SILENT:
            return {"ok": True, "result": True}
        answer = self._send if method in ("sendMessage", *FILES) else getattr(self, f"_{method}")
        return {"ok": True, "result": answer(method, params)}

    def _getMe(self, method, params):
        return BOT

    def _getWebhookInfo(self, method, params):
        return {"url": self.webhook, "has_custom_certificate": False, "pending_update_count": 0}

    def _deleteWebhook(self, method, params):
        self.webhook = ""
        return True

    def chat(self, chat):
        if chat > 0:
            return {"id": chat, "type": "private"}
        return {"id": chat, "type": "supergroup", "title": self.titles[chat]}

    def _getChat(self, method, params):
        gifts = ("unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription", "gifts_from_channels")
        more = {"accent_color_id": 0, "max_reaction_count": 11, "accepted_gift_types": dict.fromkeys(gifts, False)}
        return self.chat(int(params["chat_id"])) | more

    def _getChatMember(self, method, params):
        user_id = int(params["user_id"])
        member = self.members[int(params["chat_id"])].get(user_id)
        if member:
            return {"status": "member", "user": member}
        return {"status": "left", "user": {"id": user_id, "is_bot": False, "first_name": "Gone"}}

    def _getFile(self, method, params):
        return {"file_id": params["file_id"], "file_unique_id": "u", "file_path": params["file_id"]}

    def _getUpdates(self, method, params):
        assert "allowed_updates" in params
        if self.webhook:
            raise refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        with self._arrival:
            self.polls += 1
            offset = int(params.get("offset", 0))
            if self.unconfirmed and offset <= self.unconfirmed[-1]["update_id"] + 11:
                self.unconfirmed[:] = [update for update in self.unconfirmed if update["update_id"] >= offset]
            self._arrival.wait_for(lambda: self.unconfirmed, int(params["timeout"]))
            return self.unconfirmed[:100]

    def _sendMessageDraft(self, method, params):
        assert int(params["chat_id"]) > 0
        assert int(params["draft_id"])
        check_text(params.get("text", ""), params.get("entities", []))
        return True

    def _send(self, method, params):
        message = Shown(next(self.ids), int(params["chat_id"]), method, params)
        self._check(message)
        self.shown.append(message)
        return message.as_json()

    def _editMessageText(self, method, params):
        message = self._find(params)
        kept = {name: value for name, value in message.params.items() if name not in ("entities", "reply_markup")}
        if kept | params == message.params | {"message_id": params["message_id"]}:
            raise refusal(400, "Bad Request: message is not modified")
        edited = Shown(message.id, message.chat, message.method, kept | params)
        self._check(edited)
        message.params = edited.params
        return message.as_json()

    def _editMessageReplyMarkup(self, method, params):
        message = self._find(params)
        message.params["reply_markup"] = params.get("reply_markup", {})
        return message.as_json()

    def _deleteMessage(self, method, params):
        is_users_own = int(params["message_id"]) in self.posted
        if is_users_own and int(params["chat_id"]) < 0:
            raise refusal(400, "Bad Request: message can't be deleted")
        if is_users_own:
            self.posted.remove(int(params["message_id"]))
        else:
            self.shown.remove(self._find(params))
        return True

    def _find(self, params):
        for message in reversed(self.shown):
            if message.id == int(params["message_id"]):
                return message
        raise refusal(400, "Bad Request: message to edit not found")

    @staticmethod
    def _check(message):
        params = message.params
        assert "parse_mode" not in params
        assert int(params.get("message_thread_id", 1)) > 0
        if message.method in FILES:
            check_text(message.text, params.get("caption_entities", []), 1024)
        elif not message.text.strip():
            raise refusal(400, "Bad Request: message text is empty")
        else:
            assert params["link_preview_options"] == {"is_disabled": True}
            check_text(message.text, params.get("entities", []))
        assert len(message.buttons) <= 100
        assert all(len(button.get("callback_data", "").encode()) <= 64 for button in message.buttons)


def read_form(request):
    if request.headers.get_content_type() == "multipart/form-data":
        params = _read_multipart(request)
    else:
        params = dict(parse_qsl(request.body.decode()))
    return {name: json.loads(value) if name in NESTED else value for name, value in params.items()}


def _read_multipart(request):
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    form = email.message_from_bytes(head + request.body, policy=email.policy.HTTP)
    params = {}
    for part in form.iter_parts():
        name = part.get_param("name", header="content-disposition")
        content = part.get_payload(decode=True)
        if part.get_filename():
            params[name] = content
            params["filename"] = part.get_filename()
        else:
            params[name] = content.decode()
    return params
