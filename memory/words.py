"""Turning text into the terms that keyword search compares, and into passages.

No language is detected: a word gets one stem wherever it stands.
"""

import re
import threading
import unicodedata
import zlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import Stemmer
from numpy.typing import NDArray

HAN = "\u3400-\u9fff"
UNSPACED = f"{HAN}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\uac00-\ud7af"  # Thai to Korean
INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs do not count as letters.
WORD = re.compile(f"[{UNSPACED}]{{1,40}}|(?:[^\\W_{UNSPACED}]|[{INDIC}]){{1,80}}")
SHORTEST_STEM = 4
# Left out of each language's list is whatever carries meaning in another, such as "war", "son" and "hat".
COMMON = """
    a about after again all also am an and any are as at be because been before being both but by can could d did
    didn do does doesn doing don during each for from had has have having he her here hers him his how i if in into is
    isn it its just ll m me more most my no nor not of on once only or other our ours out over re s she should so some
    such t than that the their them then there these they this those through to too up us ve very was we were what when
    where which while who whom whose why will with would you your yours
    aber als auch auf aus bei bin das dass dem der des du ein eine einem einen einer er es für habe haben ich ihr im ist
    mein meine meinem meinen meiner mich mir mit nach nicht noch oder sich sie sind über um und vom von wann wer wie
    wir wo zu zum zur
    al como cómo cual cuál cuando cuándo de del donde dónde el él ella en eso esta está este ha la las le lo los mi mis
    para pero por que qué quien quién se su sus te tu un una y yo
    à ai au aux avec c ce cette dans elle est et été il ils j je l les ma mes moi mon n ne nous ou où pas qu quand quel
    quelle qui quoi sa ses sont suis sur une vous
    а бы был была были было в во вы где да для до его ее её же за и из или к как какая какой ко когда кто ли меня мне
    мои мой моя моё мы на не но о об он она они от по с со то ты у что это я"""
STOP_WORDS = frozenset(COMMON.split())
# One asks what someone did "buy" and was told "bought", which no stemmer joins.
IRREGULAR = """ate:eat became:become began:begin bought:buy broke:break broken:break brought:bring built:build came:come
    caught:catch children:child chose:choose drank:drink drew:draw driven:drive drove:drive fell:fall felt:feel flew:fly
    found:find gave:give given:give gone:go got:get grew:grow heard:hear kept:keep knew:know left:leave lost:lose
    made:make met:meet paid:pay ran:run rode:ride said:say sang:sing saw:see seen:see sent:send slept:sleep sold:sell
    spent:spend spoke:speak swam:swim taken:take taught:teach thought:think told:tell took:take went:go wore:wear
    won:win written:write wrote:write"""
PLAIN_FORMS = dict(pair.split(":") for pair in IRREGULAR.split())
PASSAGE = 800
PASSAGE_CUTS = (  # The first that matches is taken.
    rf".{{1,{PASSAGE}}}\Z",  # all that is left
    rf".{{200,{PASSAGE}}}(?:[.!?]\s|[\n。])",  # up to the end of a sentence
    rf".{{200,{PASSAGE}}}\s",  # up to the end of a word
    rf".{{{PASSAGE}}}",
)
_ENGLISH = Stemmer.Stemmer("en", 0)
_RUSSIAN = Stemmer.Stemmer("ru", 0)
_OTHERS = [Stemmer.Stemmer(language, 0) for language in ("de", "es", "fr")]
_stemming = threading.Lock()  # A stemmer keeps state, and large searches run in threads.


def words(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def terms(text: str) -> list[str]:
    found: list[str] = []
    for word in words(text):
        if word not in STOP_WORDS:
            found += _terms_of(word)
    return found


def term_codes(text: str) -> NDArray[np.uint32]:
    return np.array(codes_of(terms(text)), "<u4")


def codes_of(found: Iterable[str]) -> list[int]:
    """The numbers that stand for these terms."""
    return [zlib.crc32(term.encode()) for term in found]


def passages(text: str) -> list[str]:
    """Cut a text into pieces short enough to embed and to quote, after a sentence or else after a word."""
    pieces = re.findall("|".join(PASSAGE_CUTS), text, re.S)
    return [piece.strip() for piece in pieces if piece.strip()]


@lru_cache(5000)
def _terms_of(word: str) -> tuple[str, ...]:
    if re.match(f"[{UNSPACED}]", word):
        return _unspaced_terms(word)
    with _stemming:
        return (_stem(word),)


def _unspaced_terms(run: str) -> tuple[str, ...]:
    """The terms of a script without spaces: each pair of characters, and each Han character by itself."""
    if len(run) == 1:
        return (run,)
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    return (*pairs, *re.findall(f"[{HAN}]", run))


def _stem(word: str) -> str:
    if re.match("[а-яё]", word):
        return str(_RUSSIAN.stemWord(word))
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    english: str = _ENGLISH.stemWord(PLAIN_FORMS.get(word, unaccented))
    others: list[str] = [stemmer.stemWord(english) for stemmer in _OTHERS]
    long_enough = [stem for stem in others if len(stem) >= SHORTEST_STEM]
    return min(long_enough, key=len, default=english)
