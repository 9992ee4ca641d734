"""Encrypting a message that holds a password, so that it never reaches the disk, a log or a model in clear."""

from contextlib import suppress

from bot.messages import Arrival, Incoming
from tools.kit.commands import Command
from tools.kit.registry import Registry
from tools.kit.sealing import NoKey, keyed_digest, seal
from tools.kit.settings import SettingsSection


def seal_if_secret(settings: SettingsSection, registry: Registry, arrival: Arrival) -> Arrival:
    """Turn a message with a secret into its command, with the argument sealed. Any other is left as it is."""
    incoming = arrival.incoming
    if incoming.kind not in ("message", "command") or incoming.sealed:
        return arrival
    typed = f"/{incoming.command} {incoming.text}" if incoming.kind == "command" else incoming.text
    for command in registry.of(Command).values():
        if not command.secret_in:
            continue
        argument = command.secret_in(typed)
        # A forward is nobody's order, so its command runs with no argument.
        if argument or command.secret_in(incoming.quote):
            return _as_sealed_command(settings, arrival, command.name, argument)
    return arrival


def _as_sealed_command(settings: SettingsSection, arrival: Arrival, command: str, argument: str) -> Arrival:
    key, original = arrival
    incoming = Incoming(
        original.chat,
        original.user,
        original.at,
        kind="command",
        command=command,
        name=original.name,
        language=original.language,
        message=original.message,
        sealed=True,
    )
    with suppress(NoKey):  # Reading the empty argument then says what is missing.
        incoming.text = seal(settings, argument)
        key = keyed_digest(settings, key)  # The channel's key holds a checksum of the words.
    return Arrival(key, incoming)
