"""The documents and tables that are taken in. The work is that of `tools.files`."""

from tools.files import take_in
from tools.isolated.formats import MIME_TYPES, SUFFIXES

from .kit import upload

upload(*SUFFIXES, *MIME_TYPES)(take_in)
