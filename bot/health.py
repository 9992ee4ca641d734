"""Signs of life and running figures, served at /healthz and /metrics."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from threading import Thread

STALL_SECONDS = 120
BUCKETS = (0.05, 0.25, 1, 5, 30, 300, float("inf"))


class Health:
    def __init__(self) -> None:
        self.port: int | None = None  # once it is served
        self.beats: dict[str, float] = {}  # When each loop last did its work. A standby has only its own.
        self.gauges: dict[str, Callable[[], float]] = {}
        self.counters: Counter[str] = Counter(model_errors_total=0)
        for histogram in ("message_wait_seconds", "reminder_lateness_seconds"):
            self.observe(histogram, 0, times=0)  # An alert cannot watch a figure that is not there yet.

    def beat(self, loop: str) -> None:
        self.beats[loop] = time.monotonic()

    def observe(self, histogram: str, seconds: float, times: int = 1) -> None:
        for limit in BUCKETS:
            self.counters[f'{histogram}_bucket{{le="{limit:g}"}}'.replace("inf", "+Inf")] += times * (seconds <= limit)
        self.counters.update({f"{histogram}_sum": max(seconds, 0), f"{histogram}_count": times})

    def stalled(self) -> list[str]:
        return [loop for loop, beat in self.beats.copy().items() if time.monotonic() - beat > STALL_SECONDS]

    def metrics(self) -> Iterator[str]:
        figures = {name: read() for name, read in self.gauges.copy().items()} | dict(self.counters)
        return (f"scrubjay_{name} {value}\n" for name, value in figures.items())

    def serve(self, host: str, port: int) -> None:
        """From a thread, so that it still answers, and says so, when the event loop is stuck."""
        from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

        health = self

        class Handler(BaseHTTPRequestHandler):
            timeout = 5

            def do_GET(self) -> None:
                status, body = 404, "Try /healthz or /metrics.\n"
                if self.path == "/metrics":
                    status, body = 200, "".join(health.metrics())
                elif self.path == "/healthz":
                    stalled = health.stalled()
                    status, body = (503, f"stalled: {', '.join(stalled)}\n") if stalled else (200, "ok\n")
                self.send_response(status)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        Thread(target=ThreadingHTTPServer((host, port), Handler).serve_forever, daemon=True).start()
        self.port = port


health = Health()
