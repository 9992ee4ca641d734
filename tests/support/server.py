"""A small HTTP server in threads, on which each stand-in adds its routes."""

import json
import re
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Status(Exception):
    """Raised by a route to answer with something other than 200."""

    def __init__(self, code, body=b"", headers=None):
        self.code = code
        self.body = body
        self.headers = headers or {}


class Hangup(Exception):
    """Raised by a route to drop the connection."""


class Server(ThreadingHTTPServer):
    """A route takes the request and its pattern's groups, and returns JSON data, bytes, or an iterator to stream."""

    daemon_threads = True
    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes = {}
        self.requests = []
        self.mistakes = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """Keep a route's failure, such as an assertion about the request, for the test's end."""
        self.mistakes.append(traceback.format_exc())

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError, Hangup):
            super().handle()

    def do_GET(self):
        url = urlsplit(self.path)
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        if len(body) < size or "Host" not in self.headers:
            raise Hangup  # The client was killed in mid-request.
        request = Request(self.command, unquote(url.path), dict(parse_qsl(url.query)), self.headers, body)
        self.server.requests.append(request)
        try:
            for pattern, route in reversed(self.server.routes.items()):
                match = re.fullmatch(pattern, request.path)
                if match:
                    return self.answer(200, route(request, *match.groups()), {})
            raise Status(404)
        except Status as status:
            return self.answer(status.code, status.body, status.headers)

    do_POST = do_GET
    do_PUT = do_GET
    do_PATCH = do_GET
    do_PROPFIND = do_GET
    do_DELETE = do_GET

    def answer(self, code, body, headers):
        self.send_response(code)
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
            headers = {"Content-Type": "application/json", **headers}
        framing = {"Content-Length": len(body)} if isinstance(body, bytes) else {"Transfer-Encoding": "chunked"}
        for name, value in (headers | framing).items():
            self.send_header(name, value)
        self.end_headers()
        if isinstance(body, bytes):
            self.wfile.write(body)
            return
        for chunk in body:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *args):
        pass
