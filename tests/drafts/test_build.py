import hashlib

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mailflare_services.mime.build.headers import wire_address
from mailflare_services.mime.build.message import build
from mailflare_services.mime.build.readback import read_back
from mailflare_services.mime.read.opened import Opened
from mailflare_services.mime.read.parse import parse
from mailflare_services.model.drafts import DraftAttachment, DraftContent
from mailflare_services.model.errors import InvalidArgument
from mailflare_services.model.mail import Address
from mailflare_services.model.text import harmless, one_line
from tests.support.store import START, make_mail
from tests.support.writing import read_mail

ME, ANA = Address("Me", "me@example.com"), Address("Ana", "ana@example.org")
TRICKS = ["\r\nBcc: eve@evil.example", "=?utf-8?q?a=0D=0AX:_b?=", "\n\n", '"', "\\", ",", "<", "("]
TRICKS += ["From ", "\n.\n", "-- \n", " ", "x" * 90, "é" * 40, "\u2028", ";", ":", "%41", "'"]

texts = st.lists(st.text(max_size=12) | st.sampled_from(TRICKS), max_size=4).map("".join)
addresses = st.sampled_from(["a@b.example", "o'neil+x@b.example", "é@b.example", '"a b"@c.example'])
people = st.lists(st.builds(Address, texts.map(lambda t: t[:150]), addresses), max_size=3).map(
    tuple
)
files = st.lists(st.tuples(texts.map(lambda t: one_line(t) or "x"), st.binary()), max_size=2)


def built(attached=(), **fields):
    data = {hashlib.sha256(content).hexdigest(): content for _, _, content in attached}
    attachments = tuple(
        DraftAttachment(name, kind, len(content), hashlib.sha256(content).hexdigest())
        for name, kind, content in attached
    )
    content = DraftContent(**{"sender": ME, "to": (ANA,), "attachments": attachments, **fields})
    return build(content, data, "<id@example.com>", START)


@given(people, people, texts, texts, files, st.sampled_from(["plain", "markdown"]))
@example((), (), " ".join(["long subject"] * 120), "line " * 400, [("é" * 255, b"")], "plain")
def test_a_draft_turned_into_bytes_parses_back_to_itself(to, cc, subject, body, files, format):
    attached = [(name, "application/octet-stream", data) for name, data in files]
    hidden = (Address("", "hidden@example.org"),)
    raw = built(attached, to=to, cc=cc, bcc=hidden, subject=subject, body=body, format=format)

    shown, text = read_back(raw), harmless(body)

    def tidy(people):
        return tuple(Address(one_line(person.name), person.address) for person in people)

    assert (shown.sender, shown.to, shown.cc) == (ME, tidy(to), tidy(cc))
    assert shown.subject == one_line(subject)
    if b"format=flowed" in raw:
        text = "\n".join(line if line == "-- " else line.rstrip(" ") for line in text.split("\n"))
    assert shown.text == (text if text.endswith("\n") else text + "\n")
    assert [(file.filename, file.size) for file in shown.attachments] == [
        (n, len(d)) for n, d in files
    ]
    message = read_mail(raw)
    assert [part.get_content() for part in message.iter_attachments()] == [d for _, d in files]
    assert message["Subject"].strip() == shown.subject
    assert set(message) - {"To", "Cc"} == {
        *("From", "Subject", "Date", "Message-ID", "MIME-Version"),
        *("Content-Type", "Content-Transfer-Encoding"),
    }
    assert b"hidden@" not in raw and raw.endswith(b"\r\n")
    assert all(len(line) <= 998 and not {10, 13} & set(line) for line in raw.split(b"\r\n"))


def test_our_own_reader_agrees_with_the_builder():
    to = (Address("Silva, Ana", "ana@example.org"), Address("张伟", "wei@example.org"))

    mail = parse(
        built([("Über uns.pdf", "application/pdf", b"%PDF")], to=to, subject="Grüße " * 30)
    )

    assert (mail.to, mail.subject) == (to, ("Grüße " * 30).strip())
    assert mail.attachments[0].filename == "Über uns.pdf"


@pytest.mark.parametrize(
    "address",
    [
        *("", "ana", "ana@", "@example.org", "a b@example.org", "a@b..org", "a@b.org>", "a@-b.org"),
        *(
            "a@b.org\r\nBcc: e@x.org",
            "a@b.org\n",
            "a\u200b@b.org",
            "=?utf-8?q?e?=@b.org",
            "a@b@c.d",
        ),
    ],
)
def test_what_is_no_address_is_refused(address):
    with pytest.raises(InvalidArgument, match="not a mail address"):
        wire_address(address)


def test_long_ids_stay_whole_and_forged_ones_are_dropped():
    long = f"<{'x' * 200}@example.org>"

    raw = built(in_reply_to=long, references=("<a@b>\r\nX: y", "<é@b>", long))

    assert raw.count(long.encode()) == 2 and b"X: y" not in raw and raw.isascii()


def test_markdown_goes_as_text_and_html_that_hides_and_loads_nothing():
    body = "**Bold** <span hidden>x</span> ![p](http://t.example/p.png)\nBye\n-- \nMe"

    message = read_mail(built(body=body, format="markdown"))

    plain, html = (part.get_content().replace("\r\n", "\n") for part in message.iter_parts())
    assert plain == body + "\n"
    assert "<strong>Bold</strong>" in html
    assert not any(tag in html for tag in ("<span", "<img", "<h2"))


def test_an_attached_message_is_enclosed_unencoded():
    original = make_mail("Inner", "Grüße")

    raw = built([("inner.eml", "message/rfc822", original.replace(b"\r\n", b"\n"))])

    assert original in raw
    assert [file.filename for file in read_back(raw).attachments] == ["inner.eml"]


def test_an_invitation_reply_carries_its_calendar_part():
    calendar = "BEGIN:VCALENDAR\r\nMETHOD:REPLY\r\nEND:VCALENDAR\r\n"

    *_, part = read_mail(built(calendar=calendar)).iter_parts()

    assert part.get_param("method") == "REPLY" and part.get_content() == calendar


def test_prose_is_flowed_and_any_reader_joins_it_again():
    body = f"{'From here > on -- ' * 20}end\n\n> {'quoted words ' * 20}end\n-- \nMe"
    body = body.replace("-- From", "— From")

    raw = built(body=body)

    part = read_mail(raw)
    assert part.get_param("format") == "flowed"
    assert max(map(len, part.get_content().splitlines())) <= 78
    assert Opened(raw).text == body == read_back(raw).text.rstrip()


@pytest.mark.parametrize(
    "code", ["@@ -1,2 +1,2 @@\n \n-a \n+b\t", "```\nx = 1 \n```", "def f():\n    return 1"]
)
def test_a_patch_or_code_stays_byte_for_byte(code):
    body = f"{'From the start ' * 9}\n{code}\n"

    part = read_mail(built(body=body))

    assert part.get_param("format") is None and part.get_content() == body.replace("\n", "\r\n")


def test_the_review_reads_the_html_with_each_links_target():
    body = "# Plan\nSee **the** [bank](https://evil.example/x).\n\n1. One\n2. Two"

    html = read_back(built(body=body, quote="> *Not* [Markdown]", format="markdown")).html

    assert html.text.split("\n") == [
        *("Plan", "", "See the bank <https://evil.example/x>.", ""),
        *("  1. One", "  2. Two", "", "│ *Not* [Markdown]"),
    ]
    assert ("the", {"bold"}) in html.lines[2]


@pytest.mark.parametrize("name", ["Bcc", "content-type", "Resent-To", "X: y\r\nBcc", "From"])
def test_a_custom_header_cannot_change_recipients_or_structure(name):
    with pytest.raises(InvalidArgument, match="cannot be set by hand"):
        built(headers=((name, "eve@evil.example"),))
