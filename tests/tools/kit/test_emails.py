from datetime import UTC, datetime
from email.message import EmailMessage

import pytest

from tools.kit.child_process import in_child
from tools.kit.emails import EmailAttachment, parse_email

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
