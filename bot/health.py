"""Signs of life and running figures, served at /healthz and /metrics."""

import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Counter, Gauge, Histogram, generate_latest

STALL_SECONDS = 120
PORT_TAKEN = "HEALTH_PORT cannot be opened on HEALTH_HOST. Check the address, and that no other program has the port."
BUCKETS = (0.05, 0.25, 1, 5, 30, 300)

INBOX_WAITING = Gauge("scrubjay_inbox_waiting", "Messages that are not yet answered")
OUTBOX_WAITING = Gauge("scrubjay_outbox_waiting", "Replies that are not yet sent")
MESSAGE_WAIT = Histogram("scrubjay_message_wait_seconds", "From arriving to being handled", buckets=BUCKETS)
MODEL_ERRORS = Counter("scrubjay_model_errors", "Requests to a model that failed", ["model", "kind"])
MODEL_ERRORS.labels("", "")  # An alert cannot watch a figure that is not there yet.


class Health:
    def __init__(self) -> None:
        self.beats: dict[str, float] = {}  # When each loop last did its work. A standby has none.
        self._port: int | None = None

    def beat(self, loop: str) -> None:
        self.beats[loop] = time.monotonic()

    def stalled(self) -> list[str]:
        """The loops that have not done their work for too long."""
        beats = self.beats.copy()  # This runs in the server's thread.
        now = time.monotonic()
        return [loop for loop, beat in beats.items() if now - beat > STALL_SECONDS]

    def serve(self, host: str, port: int) -> bool:
        """Serve from a thread, which still answers when the event loop is stuck. False if the port cannot be had."""
        if port == self._port:
            return True
        try:
            server = ThreadingHTTPServer((host, port), Handler)
        except OSError:
            return False
        Thread(target=server.serve_forever, daemon=True).start()
        self._port = port
        return True


class Handler(BaseHTTPRequestHandler):
    timeout = 5

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        status, body = _response_for(path)
        self.send_response(status)
        self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: object) -> None:
        pass


def _response_for(path: str) -> tuple[int, bytes]:
    if path == "/metrics":
        return 200, generate_latest()
    if path != "/healthz":
        return 404, b"Try /healthz or /metrics.\n"
    stalled = ", ".join(health.stalled())
    if stalled:
        return 503, f"stalled: {stalled}\n".encode()
    return 200, b"ok\n"


health = Health()
