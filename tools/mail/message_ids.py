"""The id by which the model names a message."""

import re
from typing import NamedTuple

from tools.kit.errors import ToolError

from .folders import RawMail
from .store import Mailbox

MESSAGE_ID = re.compile(r"([0-9]{1,18})-([0-9a-f]{8})-([1-9][0-9]{0,9})")
LARGEST_UID = 2**32 - 1


class MessageId(NamedTuple):
    mailbox: int
    folder_tag: str
    uid: int


def id_of(mailbox: Mailbox, mail: RawMail) -> str:
    return f"{mailbox.id}-{mail.folder.tag}-{mail.uid}"


def read_id(text: str) -> MessageId:
    parts = MESSAGE_ID.fullmatch(text.strip())
    if not parts or int(parts[3]) > LARGEST_UID:
        raise ToolError("That is not the id of an email. Call search_mail for it.")
    return MessageId(int(parts[1]), parts[2], int(parts[3]))
