"""Fetching an address that a user or a page gave, without ever reaching into the host's own network."""

import asyncio
import socket
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from . import wikimedia
from .errors import ToolError
from .http import USER_AGENT, tls_context
from .language import N_

MOST_REDIRECTS = 5
SECONDS = 15
NAT64 = ip_network("64:ff9b::/96")
NOT_AN_ADDRESS = N_("That is not a web address.")


@dataclass
class Fetched:
    url: str  # after redirects
    content_type: str
    content: bytes


async def fetch_public(
    address: str, most_bytes: int, *, contact: str | None = None, check: Callable[[str], None] | None = None
) -> Fetched:
    """No error names the address, which may be a secret.

    Only Wikimedia's sites are told the `contact`. `check` sees each address before it is opened, and may refuse it.
    """
    try:
        async with asyncio.timeout(SECONDS):
            url = httpx.URL(address)
            for _hop in range(MOST_REDIRECTS + 1):
                if check:
                    check(str(url))
                found = await _get(url, most_bytes, contact)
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
        inner = IPv4Address(int(address) & 0xFFFFFFFF) if address in NAT64 else address.ipv4_mapped or address.sixtofour
        if inner or address.is_site_local:
            return bool(inner and is_public(inner))
    return address.is_global and not (address.is_multicast or address.is_reserved)


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(entry[4][0]) for entry in found]


async def _get(url: httpx.URL, most_bytes: int, contact: str | None) -> Fetched | str:
    """The reply, or where it redirects to."""
    if url.scheme not in ("http", "https") or not url.host:
        raise ToolError(NOT_AN_ADDRESS)
    addresses = await resolve(name := url.raw_host.decode())
    if not all(is_public(ip_address(address)) for address in addresses):
        raise ToolError(N_("That address is on a private network, which I do not open."))
    # To the very address that was checked, since a second look-up could give another.
    pinned = url.copy_with(host=min(addresses, key=lambda address: ":" in address))
    wants_contact = wikimedia.is_host(name)
    user_agent = wikimedia.user_agent(contact) if wants_contact else USER_AGENT
    headers = {"Host": url.netloc.decode(), "User-Agent": user_agent, "Accept-Encoding": "gzip"}
    async with (
        httpx.AsyncClient(verify=tls_context(), trust_env=False, timeout=None) as client,
        client.stream("GET", pinned, headers=headers, extensions={"sni_hostname": name}) as response,
    ):
        if response.has_redirect_location:
            return response.headers["location"]
        if wants_contact and response.status_code in wikimedia.REFUSALS:
            raise wikimedia.refusal(contact)
        if not response.is_success:
            raise ToolError(N_("That address answered with error {status}."), status=response.status_code)
        too_large = ToolError(N_("What is at that address is larger than {size} MB."), size=most_bytes >> 20)
        if response.headers.get("content-encoding", "gzip").lower() not in ("gzip", "identity", "deflate"):
            raise too_large  # Packed several times over, it could unpack to anything.
        content = bytearray()
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > most_bytes:
                raise too_large
        return Fetched(str(url), response.headers.get("content-type", ""), bytes(content))
