"""Deciding whether a password may go to a host, and at which of its addresses."""

from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from .errors import ToolError
from .fetch import is_public, resolve
from .language import N_
from .settings import SettingsSection

PRIVATE = N_("{host} is on a private network. I connect to it only if my owner lists it in TRUSTED_HOSTS.")
NO_TLS = N_("{host} would get the password unencrypted, so I did not send it. Use an address with https.")
UNKNOWN = N_("I cannot find a server named {host}. Check the address.")
BAD_CERTIFICATE = N_("{host} has no valid certificate, so I did not send it the password.")


class HostRefused(ToolError):
    """The rules forbid this host, so trying again will not help."""


@dataclass(frozen=True)
class Host:
    name: str
    address: str  # Connect to this, since a second look-up could give another.
    is_private: bool
    is_loopback: bool  # Only then may a connection go without TLS.


async def look_up(settings: SettingsSection, name: str, *, may_be_private: bool) -> Host:
    """Find a host's address. Raises HostRefused for a private one, unless it may be so or TRUSTED_HOSTS lists it."""
    try:
        addresses = [ip_address(found) for found in await resolve(name)]
    except (OSError, UnicodeError):
        raise ToolError(UNKNOWN, host=name[:100]) from None
    private = [address for address in addresses if not is_public(address)]
    if not may_be_private and not all(_is_trusted(settings, name, address) for address in private):
        raise HostRefused(PRIVATE, host=name)
    chosen = min(addresses, key=lambda address: address.version)
    return Host(name, str(chosen), bool(private), chosen.is_loopback)


def _is_trusted(settings: SettingsSection, name: str, address: IPv4Address | IPv6Address) -> bool:
    trusted = settings.value_of("TRUSTED_HOSTS")
    assert isinstance(trusted, list)
    for entry in trusted:
        if entry.lower() == name.lower():
            return True
        with suppress(ValueError):
            if address in ip_network(entry, strict=False):
                return True
    return False
