"""Telling filler, such as "Noted." or "thanks", from a short message with content, in the five languages."""

import re
from enum import Enum, auto

from .words import words

LONGEST_FILLER = 60  # characters

# In these three, commas and line ends part the patterns, which match lower-case words with single spaces.
COURTESIES = """(many )?thanks( a lot| so much| again)?, thank (you|u)( (so|very) much| again)?, thx, ty, cheers
    (you re|you are) welcome, no (problem|worries), my pleasure, any ?time, (happy|glad) to help, please, sorry
    hi( there)?, hello( there)?, hey( there)?, good (morning|afternoon|evening|night), (good ?)?bye, see (you|ya)
    how are you( doing)?( today)?, how s it going, what s up, lol, (ha){2,}h?, (he){2,}, hm+, oh, ah, wow
    danke( schön| sehr| dir)?, dankeschön, (vielen|besten) dank, bitte( schön| sehr)?, gern geschehen, kein problem
    hallo, guten (morgen|tag|abend), gute nacht, tschüss, bis (später|dann), wie geht( e)?s( dir)?
    (muchas |mil )?gracias, de nada, por favor, hola, buen[oa]s (d[ií]as|tardes|noches), adi[oó]s, hasta luego
    qu[eé] tal, c[oó]mo est[aá]s, (ja){2,}
    merci( beaucoup| bien)?, de rien, avec plaisir, bonjour, bonsoir, salut, bonne nuit, au revoir, à plus
    comment ça va, (большое )?спасибо( большое)?, спс, благодарю, пожалуйста, не за что, привет, здравствуй(те)?
    доброе утро, добрый (день|вечер), спокойной ночи, пока, как дела, а?(ха){2,}"""
ACKNOWLEDGEMENTS = """ok(ay)?, kk, all ?right, got it, understood, i see, will do, sounds good, sure( thing)?, of course
    great, perfect, cool, nice, awesome, super, good, very (good|well), all (set|done)
    (i ve |i have |it s |that s |duly )?(added|noted|done|saved|removed|deleted|updated|cancell?ed)( it| that)?
    (i ll|i will) (remember( it| that)?|keep that in mind), (reminder|timer) set
    alles klar, in ordnung, verstanden, gerne?, prima, (sehr )?gut, perfekt, erledigt, notiert, hinzugefügt, gespeichert, gelöscht
    vale, de acuerdo, entendido, perfecto, genial, muy bien, hecho, listo, anotado, añadido, guardado, eliminado
    d accord, entendu, compris, parfait, génial, très bien, ça marche, ça va, c est (fait|noté|bon)
    (bien )?noté, ajouté, enregistré, supprimé
    ок(ей)?, хорошо, ладно, понятно, ясно, отлично, супер, готово, сделано, принято
    (понял|записал|добавил|запомнил|сохранил|удалил)а?, (записа|добавле|сохране|удале)но"""
YES_AND_NO = "yes, yeah, yep, yup, no, nope, ja, nein, s[ií], oui, non, да, ага, нет"
APPROVING_SIGNS = re.compile(r"[\s.!👍👌🙏✅✔❤🙂😊😀😂\ufe0f\U0001f3fb-\U0001f3ff]+")


class Filler(Enum):
    COURTESY = auto()  # It never has content.
    ACKNOWLEDGEMENT = auto()  # It has some when a person answers a question with it.


def _run_of(*lists: str) -> re.Pattern[str]:
    """Matches any of the lists' phrases, one after another, each with a space after it."""
    phrases = re.split(r", |\n +", ", ".join(lists))
    return re.compile(f"(?:(?:{'|'.join(phrases)}) )+")


ONLY_COURTESIES = _run_of(COURTESIES)
ONLY_FILLER = _run_of(COURTESIES, ACKNOWLEDGEMENTS)
ONLY_FILLER_AND_REPLIES = _run_of(COURTESIES, ACKNOWLEDGEMENTS, YES_AND_NO)


def filler_in(text: str) -> Filler | None:
    """The kind of filler that a text consists of, or None if it says more. "Yes" and "no" say more."""
    if len(text) > LONGEST_FILLER:
        return None
    said = _spaced_words(text)
    if ONLY_COURTESIES.fullmatch(said):
        return Filler.COURTESY
    if ONLY_FILLER.fullmatch(said) or APPROVING_SIGNS.fullmatch(text):
        return Filler.ACKNOWLEDGEMENT
    return None


def is_filler(text: str, *, answers_question: bool = False) -> bool:
    """Whether a text is not worth keeping. `answers_question` says that a person wrote it after a question."""
    filler = filler_in(text)
    if filler is Filler.ACKNOWLEDGEMENT:
        return not answers_question
    return filler is Filler.COURTESY


def has_subject(text: str) -> bool:
    """Whether a message has anything to search for, which "thanks", "yes please" and "👍" have not."""
    if len(text) > LONGEST_FILLER:
        return True
    said = _spaced_words(text)
    return bool(said) and not ONLY_FILLER_AND_REPLIES.fullmatch(said)


def _spaced_words(text: str) -> str:
    return "".join(f"{word} " for word in words(text))
