"""Requests to a WebDAV server. Every address is checked before the password goes there, and no error quotes one."""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from http import HTTPStatus
from typing import NamedTuple, TypeAlias
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

import httpx

from tools.kit.accounts import Login
from tools.kit.errors import ToolError
from tools.kit.fetch import MOST_REDIRECTS, NOT_AN_ADDRESS, read_body
from tools.kit.hosts import BAD_CERTIFICATE, NO_TLS, Host, HostRefused, look_up
from tools.kit.http import USER_AGENT, tls_context
from tools.kit.language import N_
from tools.kit.settings import SettingsSection
from tools.kit.spool import Content

from .protocol import REQUEST_SECONDS, Busy, Denied, Refused, Unreachable, backing_off

Properties: TypeAlias = dict[str, Element]  # By name, without the namespace.
NAMESPACES = 'xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav" xmlns:S="http://calendarserver.org/ns/"'
MOST_BYTES = 32 << 20
PARSED_AT_ONCE = 1 << 16
CONTROL = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f]")  # XML forbids these, but an event's text may hold one.
WRONG_PASSWORD = N_("The server refuses the user name or password. Send /connect again, with a new app password.")


@dataclass(frozen=True)
class Reach:
    """What an account may do beyond the rules for everyone."""

    private: bool = False  # Its addresses may be on a private network.
    plain_host: str = ""  # The host that CALDAV_URL names, which may go without TLS.


class Answer(NamedTuple):
    url: httpx.URL  # after redirects
    status: int
    headers: httpx.Headers
    content: Content


class Resource(NamedTuple):
    href: str
    properties: Properties

    def text(self, name: str) -> str:
        element = self.properties.get(name)
        return "" if element is None else (element.text or "").strip()

    def within(self, name: str, inner: str) -> list[Element]:
        """The elements called `inner`, at any depth of a property."""
        element = self.properties.get(name)
        return [] if element is None else element.findall(f".//{{*}}{inner}")


class Session(AsyncExitStack):
    def __init__(self, settings: SettingsSection, login: Login, reach: Reach) -> None:
        super().__init__()
        self._settings = settings
        self._login = login
        self._reach = reach
        self._auth: httpx.Auth = httpx.BasicAuth(login.username, login.password)
        # A client for each name, so that no connection serves a name that its certificate was not checked for.
        self._clients: dict[str, tuple[Host, httpx.AsyncClient]] = {}

    @backing_off
    async def request(
        self, method: str, url: httpx.URL, content: bytes = b"", headers: dict[str, str] | None = None
    ) -> Answer:
        """Make a request, and follow its redirects with the same method."""
        for _hop in range(MOST_REDIRECTS + 2):
            answer = await self._send(method, url, content, headers or {})
            if httpx.codes.is_redirect(answer.status) and "location" in answer.headers:
                url = joined(url, answer.headers["location"])
            elif answer.status == HTTPStatus.UNAUTHORIZED:
                self._switch_to_digest(answer)
            elif answer.status == HTTPStatus.TOO_MANY_REQUESTS:
                raise Busy
            elif answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise Unreachable
            else:
                return answer
        raise Unreachable

    async def propfind(self, url: httpx.URL, properties: str, depth: int) -> tuple[httpx.URL, list[Resource]]:
        """Ask for properties. Returns the address that answered, and its resources."""
        answer = await self.query("PROPFIND", url, propfind_body(properties), depth)
        return answer.url, [resource async for resource in resources_in(answer)]

    async def query(self, method: str, url: httpx.URL, body: str, depth: int) -> Answer:
        """Make a request whose answer is for `resources_in`."""
        headers = {"Depth": str(depth), "Content-Type": "application/xml; charset=utf-8"}
        answer = await self.request(method, url, body.encode(), headers)
        if answer.status != HTTPStatus.MULTI_STATUS:
            raise Refused(answer.status)
        return answer

    async def _send(self, method: str, url: httpx.URL, content: bytes, headers: dict[str, str]) -> Answer:
        host, client = await self._client_for(url)
        stream = client.stream(
            method,
            url.copy_with(host=host.address, userinfo=b""),
            content=content,
            headers={"Host": url.netloc.decode(), "User-Agent": USER_AGENT, "Accept-Encoding": "gzip", **headers},
            auth=self._auth,
            extensions={"sni_hostname": host.name},
        )
        try:
            async with asyncio.timeout(3 * REQUEST_SECONDS), stream as response:
                return Answer(url, response.status_code, response.headers, await read_body(response, MOST_BYTES))
        except (httpx.HTTPError, OSError) as error:
            if _is_bad_certificate(error):
                raise HostRefused(BAD_CERTIFICATE, host=host.name) from None
            raise Unreachable from None

    async def _client_for(self, url: httpx.URL) -> tuple[Host, httpx.AsyncClient]:
        if url.scheme not in ("http", "https") or not url.host:
            raise ToolError(NOT_AN_ADDRESS)
        name = url.raw_host.decode()
        if name not in self._clients:
            host = await look_up(self._settings, name, may_be_private=self._reach.private)
            client = httpx.AsyncClient(verify=tls_context(), trust_env=False, timeout=REQUEST_SECONDS)
            self._clients[name] = (host, await self.enter_async_context(client))
        host, client = self._clients[name]
        if url.scheme == "http" and not host.is_loopback and name != self._reach.plain_host:
            raise HostRefused(NO_TLS, host=name)
        return host, client

    def _switch_to_digest(self, answer: Answer) -> None:
        """Go on with Digest if the server asks for that. Any other 401 means that the password is wrong."""
        wants_digest = "digest" in answer.headers.get("www-authenticate", "").lower()
        if not wants_digest or isinstance(self._auth, httpx.DigestAuth):
            raise Denied(WRONG_PASSWORD)
        self._auth = httpx.DigestAuth(self._login.username, self._login.password)


def propfind_body(properties: str) -> str:
    return f"<propfind {NAMESPACES}><prop>{properties}</prop></propfind>"


def joined(url: httpx.URL, reference: str) -> httpx.URL:
    """The address that a server's link or redirect names."""
    try:
        return url.join(reference.strip()).copy_with(userinfo=b"")
    except (httpx.InvalidURL, ValueError):
        raise Unreachable from None


def _is_bad_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


async def resources_in(answer: Answer) -> AsyncIterator[Resource]:
    """Read a multistatus reply a piece at a time, since a large one would hold up every chat."""
    parser: XMLPullParser[Element] = XMLPullParser()
    content = answer.content
    try:
        for start in range(0, len(content), PARSED_AT_ONCE):
            parser.feed(CONTROL.sub(b" ", content[start : start + PARSED_AT_ONCE]))
            for *_event, element in parser.read_events():
                if isinstance(element, Element) and element.tag == "{DAV:}response":
                    yield _resource(element)
                    element.clear()
            await asyncio.sleep(0)
        parser.close()
    except ParseError:
        raise Unreachable from None


def _resource(response: Element) -> Resource:
    properties: Properties = {}
    for group in response.findall("{DAV:}propstat"):
        if " 200" in group.findtext("{DAV:}status", ""):
            properties |= {each.tag.rpartition("}")[2]: each for each in group.findall("{DAV:}prop/*")}
    return Resource(response.findtext("{DAV:}href", "").strip(), properties)
