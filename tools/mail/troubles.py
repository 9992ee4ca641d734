"""Why a mailbox cannot be opened, and what its user can do about that."""

from enum import StrEnum, auto

from tools.kit.errors import ToolError
from tools.kit.hosts import BAD_CERTIFICATE, PRIVATE
from tools.kit.language import N_


class Trouble(StrEnum):
    PASSWORD = auto()
    KEY = auto()
    PRIVATE = auto()
    CERTIFICATE = auto()
    NO_TLS = auto()
    UNREACHABLE = auto()  # The only one that may pass by itself.


SENTENCES = {
    Trouble.PASSWORD: N_(
        "{host} refused the user name or the password. Most providers want an app password, not your usual one. "
        "Send /connect mail for the steps."
    ),
    Trouble.KEY: N_("My key has changed, so I can no longer read the password. Send /connect again."),
    Trouble.PRIVATE: PRIVATE,
    Trouble.CERTIFICATE: BAD_CERTIFICATE,
    Trouble.NO_TLS: N_("{host} offers no encryption on that port, so I did not send it the password. Try port 993."),
    Trouble.UNREACHABLE: N_("I get no proper answer from {host}. It may be down for a while."),
}


class MailTrouble(ToolError):
    def __init__(self, trouble: Trouble, host: str) -> None:
        super().__init__(SENTENCES[trouble], host=host)
        self.trouble = trouble
