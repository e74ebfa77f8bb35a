"""Mail made to hurt. A quadratic step on these inputs would run into the test's time limit."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailflare_services.mime import limits
from mailflare_services.mime.read import content, parse, tree
from mailflare_services.mime.read.opened import Opened
from mailflare_services.mime.read.quotes import segments
from mailflare_services.mime.read.unsubscribe import ways_to_unsubscribe
from mailflare_services.model.document import spans_of, text_of, walk
from mailflare_services.model.text import harmless
from mailflare_services.store import emails
from tests.support.store import make_mail, store_mail

HTML = "Subject: Kept\nContent-Type: text/html\n\n"
FRAGMENTS = [
    *(
        f"\n{name}: "
        for name in ("From", "To", "Subject", "Date", "References", "List-Unsubscribe")
    ),
    *("\nContent-Type: ", "\nContent-Disposition: ", "\nContent-Transfer-Encoding: "),
    *("multipart/mixed; boundary=b", "multipart/alternative; boundary=b", "message/rfc822"),
    *("text/html", "text/calendar", "application/pkcs7-mime", "base64", "x-uuencode", "begin "),
    *("; charset=", "utf-16", "utf-7", "unicode_escape", "; name*0*=", "''%ff", "; format=flowed"),
    *("\n--b\n", "\n--b--", "\n\n", "\r", "=?", "?q?", "?B?", "?=", "=1B", "\\ud800", "+2AA-"),
    *(
        "<style>",
        "</style>",
        "<p style='",
        "color:",
        "hsl(9,999,9)",
        "<a href=",
        "http://[",
        "<ol ",
    ),
    *("<blockquote>", "<frameset>", "&#27;", "&#x202e;", "1 Jan 2026 ", "99:99", "+9999", "start="),
    *"\"'<>()[]{}@,;:\\ .0a\x00\x1b\x9b\xff",
]
MESSAGES = st.lists(st.sampled_from(FRAGMENTS), max_size=60).map(
    lambda f: "".join(f).encode("latin-1")
)
SAMPLE = make_mail(
    "Grüße", "Hé", html="<p>Hé</p>", attachments=[("é.pdf", "application/pdf", b"x")]
)


@st.composite
def damaged(draw):
    start = draw(st.integers(0, len(SAMPLE)))
    return SAMPLE[:start] + draw(MESSAGES)[:80] + SAMPLE[start + draw(st.integers(0, 900)) :]


@settings(max_examples=400)
@given(MESSAGES | MESSAGES.map(HTML.encode().__add__) | damaged() | st.binary())
def test_any_bytes_give_harmless_text_and_never_an_error(raw):
    # The steps are called without the last resort that `parse` and `Opened` have.
    opened = Opened(raw)
    parsed = parse._parse(opened)
    content._Reader(None).message(tree.read_head(raw), 0)
    shown = [text_of(spans_of(block)) for block in walk(opened.document.blocks)]
    assert (
        "could not be parsed" not in f"{opened.words}{opened.text}{opened.document}{opened.page()}"
    )

    people = (parsed.sender, *parsed.to)
    names = [file.filename + file.content_type for file in parsed.attachments]
    lines = [parsed.subject, parsed.snippet, *parsed.references, *map(str, people), *names]
    texts = [opened.text, parsed.text, opened.all_headers, *shown]
    assert all(harmless(line) == line and "\n" not in line for line in lines)
    assert all(harmless(text) == text for text in texts)
    assert all(link.url.isascii() for link in Opened(raw).links)
    assert Opened(raw).page().encode() and ways_to_unsubscribe(raw)


@given(st.text("> \nab:-", max_size=60))
def test_splitting_into_quotations_loses_no_word(text):
    assert " ".join(text[start:end] for _, start, end in segments(text)).split() == text.split()


def nested(depth):
    levels = (f"Content-Type: multipart/mixed; boundary=b{n}x\n\n--b{n}x\n" for n in range(depth))
    return "".join(levels) + "\nInside"


PAST_A_LIMIT = {
    "nested more than 30 deep": nested(5_000),
    "parts are nested": "Content-Type: message/rfc822\n\n" * 5_000,
    "more than 500 parts": "Content-Type: multipart/mixed; boundary=b\n\n" + "--b\n\nx\n" * 200_000,
    "headers are larger than 2.0 MB": "X: yyyyyyy\n" * 300_000 + "\nBody",
    "more than 20,000 elements": "Content-Type: text/html\n\n" + "<p>x" * 100_000,
    "nested more than 512 deep": "Content-Type: text/html\n\n" + "<blockquote>x" * 5_000,
    "too many attributes": "Content-Type: text/html\n\n<!-- <a b=' --><p c='>' "
    + " ".join(f"a{n}" for n in range(200_000)),
    "link that is too long": f"Content-Type: text/html\n\n<p><a href={'x' * 500_000}>"
    + "<p>x" * 2_000,
    "style sheet is too complex": "Content-Type: text/html\n\n<style>"
    + "p{color:red}" * 9_000
    + "</style>"
    + "<p>x" * 9_000,
}


@pytest.mark.parametrize("reason", PAST_A_LIMIT)
def test_past_a_limit_the_message_appears_with_a_stand_in_and_its_source(db, reason):
    raw = f"Subject: Kept\n{PAST_A_LIMIT[reason]}".encode()

    email = store_mail(db, raw)

    assert email.subject == "Kept"
    assert reason in email.snippet and reason in Opened(raw).text
    with db.read() as tx:
        assert emails.raw(tx, email) == raw


def test_mail_within_the_limits_is_read():
    assert Opened(nested(limits.NESTING).encode()).text == "Inside"


def test_a_message_past_the_size_limit_keeps_its_headers(monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 1_000)

    parsed = parse.parse(make_mail("Kept", "word " * 1_000))

    assert parsed.subject == "Kept" and "larger than 1.0 kB" in parsed.snippet


def test_very_long_text_is_cut_with_a_note_and_offered_as_a_file():
    raw = b"Content-Type: text/plain; charset=utf-8\n\n" + "wörd ".encode() * 400_000

    assert Opened(raw).text.endswith("wörd\n\n[Only the first 2.0 MB of text are shown.]")
    assert [file.size for file in parse.parse(raw).attachments] == [2_400_000]


def test_lines_past_those_that_are_styled_are_still_shown(monkeypatch):
    monkeypatch.setattr(limits, "STYLED_LINES", 2)

    blocks = Opened(b"\na\n\nb\n\n> c").document.blocks

    assert [text_of(block.spans) for block in blocks] == ["a", "b\n\n> c"]


def test_a_fault_in_the_parser_still_leaves_a_message(monkeypatch):
    monkeypatch.setattr(content, "_is_body", lambda *_, **__: 1 / 0)

    parsed = parse.parse(make_mail("Kept"))

    assert parsed.subject == "Kept" and "could not be parsed" in parsed.snippet


@pytest.mark.parametrize(
    "filler", ["(", '\\"', "<", "=?a?q?", "a ", ';a="', "a@b,", " ", "[", "=?a"]
)
def test_hostile_headers_are_read_in_linear_time(filler):
    names = ("From", "To", "Date", "References", "List-Id", "Content-Type", "Content-Disposition")
    lines = [f"{name}: {filler * (100_000 // len(filler))}x" for name in names]

    parsed = parse.parse("\n".join([*lines, "Subject: Kept", "", "Body"]).encode())

    assert (parsed.subject, parsed.snippet) == ("Kept", "Body")


HOSTILE_BODIES = {
    "open comments": HTML + "<style>" + "/* " * 300_000,
    "no braces": HTML + "<style>" + "a " * 500_000,
    "reopened tags": HTML + "<p>" + "".join(f"<b id={n}>" for n in range(400)) + "<p>x" * 15_000,
    "backtracking": HTML
    + f"<style>a {'div ' * 40}p {{color:red}}</style>"
    + "<div>" * 400
    + "<p>x",
    "siblings": HTML + "<style>" + "a ~ " * 40 + "p {color:red}</style>" + "<p>x" * 500,
    "variables": HTML + "<p style='--a:var(--a) var(--a) var(--a);color:var(--a)'>x",
    "spanning cells": HTML + "<table>" + "<tr><td colspan=9999 rowspan=9999>x<td>y" * 2_000,
    "uuencode": "Subject: Kept\n\n" + "begin 644 a\nMM\n" * 50_000,
    "struck": "Subject: Kept\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nHi\n--b\n"
    + HTML
    + "line-through" * 50_000,
    "brackets": "Subject: Kept\n\n" + "http://a/" + ")" * 500_000,
    "quotes": "Subject: Kept\n\n" + "wrote:\n>\nx\n" * 20_000,
    "slow codec": "Subject: Kept\nContent-Type: text/plain; charset=Puny-code\n\n"
    + "a" * 1_900_000,
}


@pytest.mark.parametrize("name", HOSTILE_BODIES)
def test_hostile_bodies_are_read_in_linear_time(name):
    raw = HOSTILE_BODIES[name].encode()

    assert parse.parse(raw).subject == "Kept"
    assert "could not be parsed" not in Opened(raw).text_without_quotes
    assert len(Opened(raw).links) <= 1
