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
        return [loop for loop, beat in self.beats.copy().items() if time.monotonic() - beat > STALL_SECONDS]

    def serve(self, host: str, port: int) -> bool:
        """From a thread, so that it still answers when the event loop is stuck. False if the port cannot be had."""
        try:
            if port != self._port:
                Thread(target=ThreadingHTTPServer((host, port), Handler).serve_forever, daemon=True).start()
        except OSError:
            return False
        self._port = port
        return True


class Handler(BaseHTTPRequestHandler):
    timeout = 5

    def do_GET(self) -> None:
        status, body, path = 404, b"Try /healthz or /metrics.\n", self.path.partition("?")[0]
        if path == "/metrics":
            status, body = 200, generate_latest()
        elif path == "/healthz":
            stalled = ", ".join(health.stalled())
            status, body = (503, f"stalled: {stalled}\n".encode()) if stalled else (200, b"ok\n")
        self.send_response(status)
        self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, format: str, *args: object) -> None:
        pass


health = Health()
