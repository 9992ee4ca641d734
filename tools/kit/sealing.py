"""Encrypting a secret with a key that is not in the database."""

import base64
import hmac
from typing import TYPE_CHECKING

from pydantic import SecretStr

from .errors import ToolError
from .language import N_
from .settings import SettingsSection

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

KEY_SETTINGS = ("SECRET_KEY", "TELEGRAM_BOT_TOKEN")  # The first that is set gives the key.
KEY_CHANGED = N_("My key has changed, so I can no longer read the password. Send /connect again.")


class NoKey(ToolError):
    def __init__(self) -> None:
        super().__init__(N_("I have no key to protect a password with. My owner has to set SECRET_KEY."))


class KeyChanged(ToolError):
    def __init__(self) -> None:
        super().__init__(KEY_CHANGED)


def seal(settings: SettingsSection, secret: str) -> str:
    return _cipher(settings).encrypt(secret.encode()).decode()


def unseal(settings: SettingsSection, sealed: str) -> str:
    """Decrypt what `seal` gave. Raises KeyChanged if it was sealed with another key."""
    from cryptography.fernet import InvalidToken

    try:
        return _cipher(settings).decrypt(sealed).decode()
    except InvalidToken:
        raise KeyChanged from None


def keyed_digest(settings: SettingsSection, text: str) -> str:
    """A digest against which nobody without the key can test a guess."""
    return _derive(settings, f"digest:{text}").hex()


def _cipher(settings: SettingsSection) -> "Fernet":
    from cryptography.fernet import Fernet  # Most bots never need it.

    return Fernet(base64.urlsafe_b64encode(_derive(settings, "sealing")))


def _derive(settings: SettingsSection, purpose: str) -> bytes:
    for name in KEY_SETTINGS:
        key = settings.value_of(name)
        if isinstance(key, SecretStr):
            return hmac.digest(key.get_secret_value().encode(), purpose.encode(), "sha256")
    raise NoKey
