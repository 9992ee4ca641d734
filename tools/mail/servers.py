"""Reading which IMAP server a user means."""

from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from tools.kit.accounts import Login, read_login
from tools.kit.errors import ToolError
from tools.kit.language import N_

from .smtp import is_loopback

TLS_PORT = 993
STARTTLS_PORT = 143
GMAIL = "imap.gmail.com"
ICLOUD = "imap.mail.me.com"
FASTMAIL = "imap.fastmail.com"
OUTLOOK = "outlook.office365.com"
SHORT_NAMES = {"gmail": GMAIL, "icloud": ICLOUD, "fastmail": FASTMAIL, "outlook": OUTLOOK, "hotmail": OUTLOOK}
DOMAINS = {
    **dict.fromkeys(("gmail.com", "googlemail.com"), GMAIL),
    **dict.fromkeys(("icloud.com", "me.com", "mac.com"), ICLOUD),
    **dict.fromkeys(("fastmail.com", "fastmail.fm"), FASTMAIL),
    **dict.fromkeys(("outlook.com", "hotmail.com", "live.com", "imap-mail.outlook.com"), OUTLOOK),
}
NO_OUTLOOK = N_(
    "Outlook, Hotmail and Microsoft 365 accept no password from other apps, so I cannot read them. "
    "You can have that mail forwarded to another mailbox, and connect that one."
)
BAD_ADDRESS = N_("I cannot read the server's address. It looks like imap.example.org or imap.example.org:143.")


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    implicit_tls: bool  # TLS from the first byte, in place of STARTTLS.


def read_mail_login(text: str) -> tuple[Server, Login]:
    """Read "SERVER USER PASSWORD". The server may be left out before an address at a known provider."""
    _name, at, domain = text.split()[0].lower().rpartition("@")
    if at and domain in DOMAINS:
        text = f"{domain} {text}"
    login = read_login(text)
    server = _read_server(login.address)
    if server.host == OUTLOOK:
        raise ToolError(NO_OUTLOOK)
    if server.host == GMAIL:  # Google shows an app password in groups of four.
        login = replace(login, password="".join(login.password.split()))
    return server, login


def usernames_to_try(server: Server, username: str) -> list[str]:
    """The user name, and for iCloud also its part before the @, which is all that some accounts accept."""
    name, at, _domain = username.partition("@")
    if server.host == ICLOUD and at:
        return [username, name]
    return [username]


def _read_server(address: str) -> Server:
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        port = url.port
    except ValueError:
        raise ToolError(BAD_ADDRESS) from None
    if url.username:
        raise ToolError(N_("Name the server first, then your user name and the password. /connect mail has the steps."))
    if not url.hostname or not url.hostname.isprintable() or url.scheme not in ("", "imap", "imaps"):
        raise ToolError(BAD_ADDRESS)
    host = (SHORT_NAMES | DOMAINS).get(url.hostname, url.hostname)
    port = port or (STARTTLS_PORT if url.scheme == "imap" else TLS_PORT)
    if url.scheme == "imaps" or port == TLS_PORT:
        return Server(host, port, implicit_tls=True)
    begins_plain = url.scheme == "imap" or port == STARTTLS_PORT or is_loopback(host)
    return Server(host, port, implicit_tls=not begins_plain)
