"""What lies outside the chat: a real mail server, Home Assistant, and a small web."""

import socket
import ssl
import threading
import time
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from ipaddress import ip_address

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tools.kit import fetch

from .server import Status

HOSTS = {
    "site.example": ["127.0.0.1"],
    "inner.example": ["127.0.0.1", "::1"],
    "de.wikipedia.org": ["127.0.0.1"],
    "de.wikipedia.org.example": ["127.0.0.1"],
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Mailbox:
    """A mail server that refuses nobody@. With `answering` cleared, it takes a message and keeps the sender waiting."""

    def __init__(self, **options):
        self.envelopes = []
        self.logins = []
        self.verdict = "250 OK"
        self.answering = threading.Event()
        self.answering.set()
        self._server = Controller(self, "127.0.0.1", free_port(), authenticator=self._log_in, **options)
        self.address = f"127.0.0.1:{self._server.port}"
        self.env = {"SMTP_URL": f"smtp://{self.address}", "EMAIL_FROM": "Jay <jay@example.org>"}

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *error):
        self.answering.set()
        self._server.stop()

    @property
    def mails(self):
        return [message_from_bytes(envelope.content, policy=policy.default) for envelope in self.envelopes]

    def _log_in(self, server, session, envelope, mechanism, login):
        self.logins.append((login.login.decode(), login.password.decode()))
        return AuthResult(success=login.password == b"p@ss/word", handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        await server.loop.run_in_executor(None, self.answering.wait)
        if not self.verdict:
            server.transport.abort()
        return self.verdict


def certificate(path, address="127.0.0.1"):
    """Write a self-signed certificate with its key, and return a server's context that presents it."""
    key = ec.generate_private_key(ec.SECP256R1())
    now = datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    issued_to = x509.IPAddress(ip_address(address)) if address[0].isdigit() else x509.DNSName(address)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([issued_to]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


class HomeAssistant:
    """An API that takes every order with a 200. The device shows the new target after `lag` seconds, if it `obeys`."""

    def __init__(self, server):
        self.orders = []
        self.unit = "°C"
        self.state = "heat"
        self.failure = None
        self.attributes = {"friendly_name": "Hall", "min_temp": 7, "max_temp": 30, "supported_features": 385}
        self.attributes["temperature"] = 17
        self.obeys = True
        self.lag = 0
        self._coming = None  # When the next target shows, and which.
        self.env = {"HOME_ASSISTANT_URL": server.url, "HOME_ASSISTANT_TOKEN": "house-key"}
        self.env["THERMOSTAT_ENTITY"] = "climate.hall"
        server.routes["/api/(config|states/climate.hall|services/climate/set_temperature)"] = self._answer

    def _answer(self, request, path):
        if request.headers["Authorization"] != "Bearer house-key":
            raise Status(401)
        if path == "config":
            return {"unit_system": {"temperature": self.unit}}
        if request.method == "GET":
            if self._coming and time.monotonic() >= self._coming[0]:
                self.attributes["temperature"] = self._coming[1]
                self._coming = None
            return {"state": self.state, "attributes": self.attributes}
        self.orders.append(request.json)
        if self.failure:
            raise self.failure
        if self.obeys:
            self._coming = (time.monotonic() + self.lag, request.json["temperature"])
        return []


class Web:
    """Pages on the test's own server, which stands in for the public hosts in HOSTS. Nothing else resolves."""

    def __init__(self, server, monkeypatch):
        self._server = server
        self.url = f"http://site.example:{server.server_port}"
        really_public = fetch.is_public

        async def resolve(host):
            if host not in HOSTS:
                raise socket.gaierror
            return HOSTS[host]

        monkeypatch.setattr(fetch, "resolve", resolve)
        monkeypatch.setattr(fetch, "is_public", lambda address: str(address) == "127.0.0.1" or really_public(address))

    def serve(self, path, body, kind="text/html; charset=utf-8", status=200, **headers):
        def route(request):
            raise Status(status, body.encode() if isinstance(body, str) else body, {"Content-Type": kind, **headers})

        self._server.routes[path] = route
        return self.url + path

    @property
    def visits(self):
        return [request.path for request in self._server.requests if ".example" in request.headers["Host"]]
