"""Having the model look at a picture or a scan, outside the conversation."""

from typing import Protocol

from tools.kit.spool import Content

from .errors import ToolError
from .language import N_
from .messages import File


class NotNow(ToolError):
    """The channel or the model is out of reach or over its quota, so a later try may work."""

    def __init__(self) -> None:
        super().__init__(N_("I cannot look at that just now. Please try again later."))


class Looker(Protocol):
    """A failure is NotNow, or another ToolError if it will last."""

    async def download(self, media: str, mime: str) -> Content:
        """Fetch a photo that the channel keeps under this id."""

    async def look(self, user: int, file: File, question: str, *, background: bool) -> str:
        """Answer a question about a file. In the `background`, the quota's reserve is left alone."""
