"""What the command line says of a model that gave no reply, after the model's name."""

from .base import Trouble

TROUBLE_WORDS = {
    Trouble.CREDIT: "has no prepaid credit left",
    Trouble.STALLED: "stops in mid-answer",
    Trouble.SILENT: "does not answer in time",
    Trouble.BUSY: "is overloaded or out of reach",
    Trouble.MINUTE_QUOTA: "stays over its quota",
    Trouble.DAY_QUOTA: "has used up today's quota",
    Trouble.KEY: "refuses the key",
    Trouble.RETIRED: "is not offered",
    Trouble.TOO_LONG: "finds the request too long",
    Trouble.MEDIA: "cannot take the file",
    Trouble.REQUEST: "refuses the request",
}
