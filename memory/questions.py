"""Telling a question about the past from an errand by its words, in the five languages of the interface."""

import re
from enum import Enum, auto

from .words import words


def _any_of(phrases: str, before: str = r"\b", after: str = "") -> re.Pattern[str]:
    """Matches one of the phrases, which commas and line ends part, in lower-case words with single spaces."""
    choices = re.split(r", |\n +", phrases)
    return re.compile(rf"{before}(?:{'|'.join(choices)})\b{after}")


LEAD_IN = r"\A(?:(?:hey|hi|ok|so|and|but|btw|please|also|und|bitte|y|oye|et|alors|а|и|ну|слушай) )*"
QUESTION_WORD = _any_of(
    """whats?, which, who, whom, whose, when, where, why, how
    wann, wer, wen, wem, wessen, wo, wohin, woher, wor(an|auf|über|um), warum, wieso, welche[mnrs]?, wie ?viele?
    qué, cuál(es)?, cuándo, dónde, adónde, quién(es)?, cómo, cuánt[oa]s?
    quel(le)?s?, quand, quoi, pourquoi, combien, est ce, (c est|c était) qui
    кто, кого, кому, кем, где, куда, откуда, когда, почему, зачем, сколько, как(ой|ая|ое|ие|ую|ом|их), ли, о ч[её]м""",
    after=r"(?! (?:i|we|you|he|she|it|they|ich|wir)\b)",  # as in "when I get home"
)
# Elsewhere in a sentence, these are no sign of a question.
QUESTION_OPENING = _any_of(
    """did, didn t, do (i|we|you), does, have (i|we|you), has, had, is, are, am i, was, were, would, wh?at, wen
    wie, hab(e|en)?, hatten?, hat, hast, ist, sind, bin, war(en)?, weisst, erinnerst, kennst
    ((de|a|en|con|por) )?(que|cual(es)?|cuando|donde|quien(es)?|como|cuant[oa]s?), sabes, recuerdas, te acuerdas
    qu, ((de|à|avec) )?qui, o[uù], comment, \\w+ (je|tu|vous|t il|t elle), tu (te souviens|te rappelles|sais)
    что, чем, чего, как, чей, во сколько, (ты )?помнишь""",
    before=LEAD_IN,
)
ASKS_TO_BE_TOLD = _any_of(
    """tell me, remind me (wh\\w+|how|of), summari[sz]e, recap, describe, i forg[oe]t (wh\\w+|how|the|my)
    do (you|u) (remember|recall|know), (can|could) you (remember|recall|list), list (all|every\\w*|the)
    erzähl\\w*, sag mir, mir \\w* ?sagen, fass\\w* .*zusammen
    dime, cuéntame, (decir|contar)me, me (dices|decir), resume
    dis moi, raconte, me (dire|raconter), résume, расскажи, скажи, подскажи, перечисли
    напомни (что|как|где|когда|кто)"""
)
# An errand, though it may be worded as a question.
ORDER = _any_of(
    """(can|could|would|will) (you|u), remind me, let me know, set, add, book, send, put, move, write, translate
    kannst du, könntest du, erinnere, stell\\w*, schreib\\w*, übersetze?, puedes, podrías, recuérdame, pon, escribe
    peux tu, tu peux, pouvez vous, pourrais tu, rappelle moi (de|d), mets, écris, можешь, напомни, поставь, напиши""",
    before=LEAD_IN,
)
RECOLLECTION = _any_of(
    """said, told, mentioned, talked, discussed, remember, recall, did (\\w+ ){1,3}(say|tell|mention|talk|discuss)
    gesagt, erzählt, erwähnt, gesprochen, besprochen, erinnerst, weisst du noch
    dij(e|o|iste|imos), conté, contó, mencion[éó], hablamos, recuerdas, te acuerdas
    (ai|a|as|avais|avait) (\\w+ )?dit, raconté, mentionné, parlé, souviens, te rappelles
    (говорил|сказал|рассказывал|упоминал|обсуждал)[аи]?, помнишь"""
)
# What a tool or general knowledge answers.
PRESENT_MATTER = _any_of(
    """weather, forecast, temperature, rain(ing)?, timers?, alarms?, reminders, calendar, shopping list, thermostat
    (s|the|a|one|per|my) (shares?|stocks?), (shares?|stocks?) (price|doing|worth), trading at, bitcoin, exchange rate
    news, headlines, time is it, the time, in (dollars|euros|pounds), how (do|can) (i|you), how to
    \\d+ (plus|minus|times)
    wetter, regne[nt], wecker, erinnerungen, kalender, einkaufsliste, \\w*aktien?\\w*, \\w*kurs von, wechselkurs
    nachrichten, wie spät, wie ?viel uhr ist, \\d+ mal \\d+
    qu[eé] tiempo, el tiempo, clima, llover, temporizador, recordatorios?, calendario, acci[oó]n(es)? de, cotiza\\w*
    noticias, qu[eé] hora es, \\d+ por \\d+
    météo, quel temps, pleuvoir, minuteur, rappels?, agenda, l action, les actions, bourse, actualités, heure est il
    \\d+ fois \\d+
    погод\\w, дождь, таймер\\w*, будильник, напоминани\\w, календар\\w, акци[ияй], курс (доллара|евро), новости
    который час, сколько (времени|будет)"""
)
SUM = re.compile(r"\d ?(?:%|[+*×÷^]|x ?\d)|\d [-/] \d")
OWN_LIFE = _any_of(
    """i, my, mine, we, our, ich, mein\\w*, wir, unser\\w*, yo, mis?, nuestr[oa]s?
    je, j, mon, ma, mes, nous, notre, nos, я, мо(й|я|ё|е|и|ю|ей|его|их), у меня, мы, у нас, наш\\w*"""
)
PAST_TENSE = _any_of(
    """did, (?<=. )was, were, had, happened, (has|have) (\\w+ ){1,4}(been|\\w+ed), ago, last (time|week|month|year)
    war(en)?, hatten?, hiess, (hab|habe|haben|hat|bin|sind) .*ge\\w{2,}(t|en), damals
    fue, fui(mos)?, era, hice, hizo, estuv\\w+, tuv\\w+, (?!qué)\\w{2,}[éó], \\w{2,}aba
    était, étais, avai[st], был[аио]?, \\w{2,}[аеиыя]л(а|и|ся|ась|ись)?"""
)
# An order that a tool carries out.
ROUTINE = _any_of(
    """timer, alarm, remind me (to|at|in|on|every|tomorrow|tonight), reminder
    (to|on|from|off) (the|my|our) (\\w+ ){0,2}list
    wecker, erinnere mich (um|in|am|an|morgen|heute|jeden), \\w*liste
    temporizador, alarma, recuérdame, (a|en|de) la lista
    minuteur, réveil, rappelle moi (de|d|à|dans|demain), (à|sur|de) (la|ma) liste
    таймер, будильник, напомни, в список"""
)
ROUTINE_OPENING = _any_of(
    """(can|could|would|will) (you|u), remind me, set, start, add, put, take, remove, timer
    kannst du, erinnere, stell\\w*, setz\\w*, schreib\\w*, füge?, puedes, recuérdame, pon, añade, agrega
    peux tu, rappelle moi, mets, ajoute, règle, lance, напомни, поставь, добавь, заведи""",
    before=LEAD_IN,
)
ASKS_HOW = _any_of("how (to|do|can), who, where, why, which, wer, wo, quién, dónde, qui, où, кто, где")
LONGEST_ERRAND = 100  # characters
SEVERAL_SENTENCES = re.compile(r"[.!?]\s+\w|\n")
# Words that stand for something which only memory knows.
POINTS_BACK = _any_of(
    """that, those, it, them, same, usual\\w*, again, favou?rites?, last, like[sd]?, recommend\\w*, suggest\\w*
    \\w*things?, ingredients, stuff, needs?, before, after, about
    for (?!\\d|an? |one |two |five |ten |half |today|tomorrow)\\w+
    was, (der|die|das|den)selben?, übliche\\w*, wieder, lieblings\\w*, letzte\\w*, zutaten, alles, vor, nach, für
    que, lo, mism[oa]s?, siempre, otra vez, favorit[oa]s?, últim[oa]s?, ingredientes, todo, antes, después
    qu, même, habitude, encore, préférée?s?, derni(er|ère), ingrédients, tout, avant, après
    что, котор\\w+, то, обычн\\w+, снова, любим\\w+, прошл\\w+, ингредиенты, вс[её], перед, после, для, про"""
)


class Asking(Enum):
    NOTHING = auto()  # a statement or an order
    THE_PRESENT = auto()  # the weather, a sum, a share's price
    THE_PAST = auto()  # what was said, or the user's own life
    UNCLEAR = auto()  # It depends on whether memory knows the subject.


def what_is_asked(text: str) -> Asking:
    """Sort a message by its words alone. A question needs no question mark."""
    said = " ".join(words(text))
    if not _is_question(text, said):
        return Asking.NOTHING
    is_own = OWN_LIFE.search(said)
    is_past = PAST_TENSE.search(said)
    if RECOLLECTION.search(said) or (is_own and is_past):
        return Asking.THE_PAST
    if SUM.search(text) or (PRESENT_MATTER.search(said) and not is_past):
        return Asking.THE_PRESENT
    if is_own:
        return Asking.THE_PAST
    return Asking.UNCLEAR


def is_self_contained(text: str) -> bool:
    """Whether a message is a short errand for a tool that says all it needs, such as a timer, a sum or the weather."""
    said = " ".join(words(text))
    if len(text) > LONGEST_ERRAND or SEVERAL_SENTENCES.search(text):
        return False
    if any(sign.search(said) for sign in (POINTS_BACK, OWN_LIFE, RECOLLECTION, PAST_TENSE, ASKS_HOW)):
        return False
    asking = what_is_asked(text)
    if asking is Asking.NOTHING:
        return bool(ROUTINE_OPENING.match(said) and ROUTINE.search(said) and not QUESTION_WORD.search(said))
    return asking is Asking.THE_PRESENT and not QUESTION_WORD.search(said.partition(" ")[2])


def is_in_past_tense(text: str) -> bool:
    return bool(PAST_TENSE.search(" ".join(words(text))))


def _is_question(text: str, said: str) -> bool:
    if ASKS_TO_BE_TOLD.search(said):
        return True
    if ORDER.match(said):
        return False
    has_question_mark = re.search(r"[¿？]|\?(?!\w+=)", text)  # An address can have one too.
    return bool(has_question_mark or QUESTION_OPENING.match(said) or QUESTION_WORD.search(said))
