"""The settings for users' own accounts."""

from pydantic import SecretStr

from tools.kit.settings import Names, SettingsSection


class AccountSettings(SettingsSection):
    secret_key: SecretStr | None = None
    """A long random text, with which users' passwords are encrypted. By default the key is derived from
    `TELEGRAM_BOT_TOKEN`. When the key changes, users have to connect their accounts again."""
    trusted_hosts: Names = []
    """Names, addresses or networks (`192.168.1.0/24`) on a private network that any user may `/connect` to."""
