"""The settings for email."""

from pydantic import SecretStr

from tools.kit.settings import SettingsSection

NEEDS = ("SMTP_URL", "EMAIL_FROM")


class MailSettings(SettingsSection):
    smtp_url: SecretStr | None = None
    """The mail server, as `smtp://USER:PASSWORD@HOST:587` (STARTTLS) or `smtps://USER:PASSWORD@HOST:465`."""
    email_from: str | None = None
    """The address that email is sent from."""
