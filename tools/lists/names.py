"""A list's name: the one under which it is kept, and the one that its reader sees."""

import re
import unicodedata
from functools import lru_cache

from tools.kit.language import N_, _

SHOPPING = N_("shopping")
TO_DO = N_("to-do")
# What these two lists are called in the five languages, once `_bare` has taken "my" and "list" away.
OTHER_NAMES = {
    SHOPPING: "shopping, einkauf, einkaufs, einkäufe, einkaufen, compra, compras, courses, покупки, покупок",
    TO_DO: "to do, to dos, todo, todos, tasks, task, aufgaben, zu erledigen, erledigungen, tareas, tareas pendientes, "
    "pendientes, por hacer, cosas por hacer, à faire, choses à faire, tâches, tâches à faire, дела, дел, задачи, задач",
}
ARTICLE = r"(?:my|the|our|meine?|unsere?|die|der|mis?|las?|nuestras?|ma|mes|les|notre|nos|мои|наши?)"
LIST_OF = r"(?:lista(?: de)?|liste(?: des?)?|список)"
AROUND_A_NAME = re.compile(rf"^(?:{ARTICLE} )?(?:{LIST_OF} )?(?:{ARTICLE} )?| ?(?:liste?|zettel)$")


def standard_name(text: str) -> str:
    """The name under which a list is kept, so that "Shopping list" and "Einkaufsliste" are one list."""
    usual = USUAL_NAMES.get(_bare(text))
    if usual:
        return usual
    name = " ".join(text.lower().split())
    return re.sub(r"^(my|the|our) | list$", "", name)


def kept_name(stored: str) -> str:
    """The list that a stored name belongs to. Earlier releases kept each language's name apart."""
    return USUAL_NAMES.get(_bare(stored), stored)


def shown_name(name: str) -> str:
    return _(name) if name in OTHER_NAMES else name


@lru_cache(1000)
def _bare(text: str) -> str:
    """A name without its capitals, accents, hyphens, article and word for "list"."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    return AROUND_A_NAME.sub("", " ".join(unaccented.replace("-", " ").split()))


USUAL_NAMES = {_bare(other): name for name, others in OTHER_NAMES.items() for other in others.split(", ")}
