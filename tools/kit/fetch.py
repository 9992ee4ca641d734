"""Fetching an address that a user or a page gave, without ever reaching into the host's own network."""

import asyncio
import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from .errors import ToolError
from .http import USER_AGENT, tls_context
from .language import N_
from .spool import Content, Spool

MOST_REDIRECTS = 5
SECONDS = 15
NAT64 = ip_network("64:ff9b::/96")
SAFE_ENCODINGS = ("gzip", "identity", "deflate")
NOT_AN_ADDRESS = N_("That is not a web address.")


@dataclass
class Fetched:
    url: str  # after redirects
    content_type: str
    content: Content


class FetchHooks:
    """What a caller can change about a fetch, in a subclass. Each is called again after every redirect."""

    def check_address(self, url: str) -> None:
        """Raise a ToolError if this address is not to be opened."""

    def user_agent(self, host: str) -> str:
        return USER_AGENT

    def status_error(self, host: str, status: int) -> ToolError:
        """The error for a reply that is no success."""
        return ToolError(N_("That address answered with error {status}."), status=status)


DEFAULT_HOOKS = FetchHooks()


async def fetch_public(address: str, most_bytes: int, hooks: FetchHooks = DEFAULT_HOOKS) -> Fetched:
    """Fetch an address on the public internet. No error names the address, which may be a secret."""
    try:
        async with asyncio.timeout(SECONDS):
            url = httpx.URL(address)
            for _hop in range(MOST_REDIRECTS + 1):
                hooks.check_address(str(url))
                found = await _get(url, most_bytes, hooks)
                if isinstance(found, Fetched):
                    return found
                url = url.join(found)
    except (httpx.InvalidURL, UnicodeError):
        raise ToolError(NOT_AN_ADDRESS) from None
    except (httpx.HTTPError, OSError):
        raise ToolError(N_("That address could not be reached, or took too long.")) from None
    raise ToolError(N_("That address redirects too often."))


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        embedded = _embedded_ipv4(address)
        if embedded:
            return is_public(embedded)
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(socket_address[0]) for *_details, socket_address in found]


def _embedded_ipv4(address: IPv6Address) -> IPv4Address | None:
    if address in NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour


async def _get(url: httpx.URL, most_bytes: int, hooks: FetchHooks) -> Fetched | str:
    """Make one request, and return its reply or where it redirects to."""
    if url.scheme not in ("http", "https") or not url.host:
        raise ToolError(NOT_AN_ADDRESS)
    host = url.raw_host.decode()
    # The request goes to the very address that was checked, since a second look-up could give another.
    pinned = url.copy_with(host=await _public_address(host))
    headers = {"Host": url.netloc.decode(), "User-Agent": hooks.user_agent(host), "Accept-Encoding": "gzip"}
    async with (
        httpx.AsyncClient(verify=tls_context(), trust_env=False, timeout=None) as client,
        client.stream("GET", pinned, headers=headers, extensions={"sni_hostname": host}) as response,
    ):
        if response.has_redirect_location:
            return response.headers["location"]
        if not response.is_success:
            raise hooks.status_error(host, response.status_code)
        content = await read_body(response, most_bytes)
        return Fetched(str(url), response.headers.get("content-type", ""), content)


async def _public_address(host: str) -> str:
    """Look up a host's address, IPv4 if it has one. Raises a ToolError if any of its addresses is private."""
    addresses = await resolve(host)
    if not all(is_public(ip_address(address)) for address in addresses):
        raise ToolError(N_("That address is on a private network, which I do not open."))
    return min(addresses, key=lambda address: ip_address(address).version)


async def read_body(response: httpx.Response, most_bytes: int) -> Content:
    too_large = ToolError(N_("What is at that address is larger than {size} MB."), size=most_bytes >> 20)
    if response.headers.get("content-encoding", "identity").lower() not in SAFE_ENCODINGS:
        raise too_large  # Packed several times over, it could unpack to anything.
    with Spool() as spool:
        async for chunk in response.aiter_bytes():
            spool.write(chunk)
            if spool.tell() > most_bytes:
                raise too_large
        return spool.content()
