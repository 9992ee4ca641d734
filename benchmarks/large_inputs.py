"""Inputs of the largest sizes that the limits allow, for `large_files`."""

import io
import random
from datetime import datetime, timedelta

import numpy as np
import soundfile

from tests.support.calendar import event, ics
from tests.support.documents import paragraph, word_file, workbook

DICE = random.Random(1)
WORDS = ["".join(DICE.choices("abcdefghiklmnoprstu", k=DICE.randrange(3, 9))) for _word in range(5000)]
PAGE_BYTES = (5 << 20) - 2000


def words(count):
    return " ".join(DICE.choices(WORDS, k=count))


def repeated(make_piece, size):
    """Pieces that come to nearly this many bytes."""
    pieces = [make_piece().encode() for _piece in range(500)]
    content = bytearray()
    while len(content) + len(piece := DICE.choice(pieces)) <= size:
        content += piece
    return bytes(content)


def noise(size):
    return DICE.randbytes(size)


def scan(size):
    return b"%PDF-1.4" + noise(size - 8)


def speech(seconds):
    wav = io.BytesIO()
    soundfile.write(wav, np.sin(np.arange(24_000 * seconds) / 10) / 2, 24_000, format="WAV")
    return wav.getvalue()


def table(count):
    rows = (
        f"{n},2026-01-{n % 28 + 1:02},shop{n % 99},item{n % 9973},{n % 9},{n / 7:.2f},Town{n % 50},n{n % 999}"
        for n in range(count)
    )
    return "\n".join(["id,day,shop,item,count,price,city,note", *rows]).encode()


def large_workbook():
    """It has nearly the 3,000,000 cells that are allowed."""
    rows = [[number, words(1), *(DICE.randrange(1000) for _cell in range(8))] for number in range(299_000)]
    return workbook(Sales=[list("abcdefghij"), *rows])


def word_document():
    """About 3,000 pages."""
    return word_file("".join(paragraph(words(40)) for _paragraph in range(40_000)))


def whatsapp_chat(count=150_000):
    """With 150,000 messages it has 19 MB."""
    moments = (datetime(2016, 1, 1) + timedelta(minutes=30 * number) for number in range(count))
    return "".join(f"{moment:%d/%m/%Y, %H:%M} - Ann: {words(15)} 😀\n" for moment in moments).encode()


def pages():
    """Pages of 5 MB, by their shape."""
    shapes = {
        "prose": lambda: f"<p>{words(80)} 😀</p>",
        "links": lambda: f'<p>{words(8)} <a href="/wiki/{words(1)}">{words(2)}</a> {words(5)}</p>',
        "cells": lambda: "<table><tr>" + "<td>12</td>" * 8 + "</tr></table>",
        "specks": lambda: "<p>a</p>",
    }
    bodies = {shape: repeated(make_piece, PAGE_BYTES) for shape, make_piece in shapes.items()}
    script = repeated(lambda: f'x("<b>{words(3)}</b>");', PAGE_BYTES - 50_000)
    bodies["script"] = b"<script>" + script + b"</script>" + repeated(shapes["prose"], 40_000)
    return {shape: b"<html><title>Large</title><body>" + body + b"</body></html>" for shape, body in bodies.items()}


def feed():
    items = repeated(
        lambda: f"<item><title>{words(6)}</title><description>{words(30)}</description></item>", PAGE_BYTES
    )
    return b'<rss version="2.0"><channel>' + items + b"</channel></rss>"


def calendar(count=25_000):
    """With 25,000 events it has 16 MB. Each call words them anew."""
    events = []
    for number in range(count):
        start = datetime(2021, 1, 1, 8 + number % 12) + timedelta(days=number % 3800)
        lines = ["DURATION:PT1H", f"DESCRIPTION:{words(77)}", *["RRULE:FREQ=WEEKLY;COUNT=20"] * (number % 10 == 0)]
        events.append(event(f"e{number}", f";TZID=Europe/Berlin:{start:%Y%m%dT%H%M%S}", *lines, title=words(2)))
    return ics(*events)
