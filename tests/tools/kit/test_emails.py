import random
from datetime import UTC, datetime
from email.message import EmailMessage

import pytest

from tools.kit import email_bodies
from tools.kit.child_process import in_child
from tools.kit.emails import TEXT_IS_CUT, EmailAttachment, parse_email

HTML = "<style>p {}</style><p>Dear <b>A</b>nn,</p><table><tr><td>Room</td><td>12&nbsp;€</td></tr></table>"


def booking():
    message = EmailMessage()
    message["From"] = "Gasthof Müller <inn@example.org>"
    message["To"] = "ann@example.org, bo@example.org"
    message["Cc"] = "cy@example.org"
    message["Subject"] = "Бронь на март"
    message["Date"] = "Thu, 14 Mar 2024 09:15:00 +0100"
    message.set_content("A room for Ann")
    message.add_alternative(HTML, subtype="html")
    message.add_attachment(b"%PDF-1", maintype="application", subtype="pdf", filename="Rechnung März.pdf")
    return message


async def test_an_email_is_read_in_a_child_process():
    email = await in_child(parse_email, booking().as_bytes())
    assert email.sender == "Gasthof Müller <inn@example.org>"
    assert email.to == "ann@example.org, bo@example.org"
    assert email.cc == "cy@example.org"
    assert email.subject == "Бронь на март"
    assert email.date == datetime(2024, 3, 14, 8, 15, tzinfo=UTC)
    assert email.text == "A room for Ann"
    assert email.attachments == (EmailAttachment("Rechnung März.pdf", "application/pdf", b"%PDF-1"),)


def test_html_is_read_when_the_plain_form_is_empty():
    message = EmailMessage()
    message.set_content("")
    message.add_alternative(HTML, subtype="html")
    assert parse_email(message.as_bytes()).text == "Dear Ann,\n\nRoom 12 €"


@pytest.mark.parametrize(
    ("declared", "actual"),
    [("koi8-r", "koi8-r"), ("iso-2022-jp", "iso-2022-jp"), ("us-ascii", "utf-8"), ("no-such", "utf-8")],
)
def test_text_is_read_in_its_charset(declared, actual):
    raw = f"Content-Type: text/plain; charset={declared}\n\n".encode() + "Привет".encode(actual)
    assert parse_email(raw).text == "Привет"


def test_text_on_both_sides_of_an_attachment_is_read():
    message = booking()
    message.add_attachment("See you", disposition="inline")
    assert parse_email(message.as_bytes()).text == "A room for Ann\n\nSee you"


def test_an_attached_email_is_one_attachment():
    message = EmailMessage()
    message.set_content("See below")
    message.add_attachment(booking())
    (attached,) = parse_email(message.as_bytes()).attachments
    assert parse_email(attached.content).subject == "Бронь на март"


def test_an_email_cut_anywhere_after_its_subject_is_read():
    raw = booking().as_bytes()
    subjects = {parse_email(raw[:end]).subject for end in range(raw.index(b"Date:"), len(raw), 3)}
    assert subjects == {"Бронь на март"}


def test_headers_alone_have_no_text_and_no_attachment():
    email = parse_email(booking().as_bytes().partition(b"\n\n")[0])
    assert (email.text, email.attachments) == ("", ())


def test_malformed_headers_are_kept_as_written():
    email = parse_email('From: Zoë <"@\nDate: soon\n\nHello'.encode())
    assert (email.sender, email.date) == ('Zoë <"@', None)


def test_a_malformed_attached_email_is_kept():
    raw = "Content-Type: message/rfc822\n\nContent-Type: multipart/mixed; boundary=x\n\nZoë".encode()
    assert b"Zo" in parse_email(raw).attachments[0].content


def test_a_file_name_in_a_malformed_charset_is_read():
    (attached,) = parse_email(b"Content-Disposition: attachment; filename*=ut\0f-8''a.txt\n\nx").attachments
    assert attached.name == "a.txt"


def test_an_attached_email_with_a_half_encoded_header_is_kept():
    inner = "Subject: =?utf-8?b?0JHRgNC+0L3RjC<€>DQvdCwINC80LDRgNGC?=\nContent-Type: multipart/mixed; boundary=x\n\nZoë"
    assert b"Zo" in parse_email(f"Content-Type: message/rfc822\n\n{inner}".encode()).attachments[0].content


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_an_email_reads_the_same_with_its_bodies_lifted_out(monkeypatch, line_end):
    text = "Grüße = viele, und eine lange Zeile dazu. " * 4 + "\n-- \nAt: noon\n\n"
    message = booking()
    message.add_attachment(random.Random(1).randbytes(9001), "image", "png", filename="a.png")
    for encoding in ("8bit", "quoted-printable", "base64"):
        message.add_attachment(text * 50, cte=encoding, filename=f"{encoding}.txt")
        message.add_attachment(text * 50, cte=encoding, disposition="inline")
    message.add_attachment(booking())
    raw = message.as_bytes().replace(b"\n", line_end)
    whole = parse_email(raw)
    monkeypatch.setattr(email_bodies, "SMALL_EMAIL_BYTES", 0)
    monkeypatch.setattr(email_bodies, "SMALL_BODY_BYTES", 0)
    lifted = parse_email(raw)
    assert lifted.text == whole.text
    assert lifted.attachments[:-1] == whole.attachments[:-1]
    assert lifted.attachments[-1].content.splitlines() == whole.attachments[-1].content.splitlines()


async def test_the_largest_email_fits_in_a_child():
    message = booking()
    message.add_attachment(bytes(20 << 20), "application", "pdf", filename="scan.pdf")
    email = await in_child(parse_email, message.as_bytes(), seconds=60)
    assert len(email.attachments[-1].content) == 20 << 20


@pytest.mark.parametrize("kind", ["plain", "html"])
async def test_a_text_of_many_megabytes_is_read_from_its_start(kind):
    line = "<p>Dear Ann 😀</p>\n" if kind == "html" else "Dear Ann 😀\n"
    raw = f"Content-Type: text/{kind}; charset=utf-8\n\n{line * 400_000}".encode()
    email = await in_child(parse_email, raw, seconds=60)
    assert email.text.startswith("Dear Ann 😀\nDear Ann")
    assert email.text.endswith(TEXT_IS_CUT)
