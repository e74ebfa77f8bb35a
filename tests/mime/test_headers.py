import pytest

from mailflare_services.mime.read.opened import Opened
from mailflare_services.mime.read.parse import parse
from mailflare_services.model.clock import iso


def mail(*lines):
    return b"\r\n".join(x if isinstance(x, bytes) else x.encode() for x in (*lines, "", "Body."))


@pytest.mark.parametrize(
    ("written", "subject"),
    [
        ("=?utf-8?Q?Caf=C3?=\r\n =?UTF-8?B?qQ==?= au lait", "Café au lait"),
        ("=?iso-8859-1?q?a=E9?= =?koi8-r?q?=C4=C1?=", "aéда"),
        ("Re:=?utf-8?B?w6k?=!", "Re:é!"),
        ("=?utf-8*de?Q?Wie geht's??=", "Wie geht's?"),
        ("=?x-unknown?Q?caf=C3=A9?=", "café"),
        ("=?utf-8?Q?a=0D=0ABcc:_b=1B[2J=E2=80=AE?=", "a Bcc: b[2J"),
        ("Grüße\r\n\taus Köln", "Grüße aus Köln"),
        ("[red]50% =? off[/x]", "[red]50% =? off[/x]"),
        ("Hi\U000e0073\U000e0065\U000e006e\U000e0064", "Hi"),
    ],
)
def test_a_subject_is_one_decoded_harmless_line(written, subject):
    assert parse(mail(f"SUBJECT: {written}")).subject == subject


def test_raw_headers_are_read_in_the_charset_of_the_body():
    parsed = parse(
        mail(
            "From: Оля <o@example.org>".encode("koi8-r"),
            "Content-Type: multipart/mixed; boundary=b\r\n\r\n--b",
            "Content-Type: text/plain; charset=KOI8-R",
        )
    )

    assert parsed.sender.name == "Оля"


@pytest.mark.parametrize(
    ("written", "people"),
    [
        ("a@x.org; b@x.org,, ", ["a@x.org", "b@x.org"]),
        ("Doe, Jane <j@x.org>, Bo <b@x.org>", ["Doe, Jane <j@x.org>", "Bo <b@x.org>"]),
        ("a@x.org, Bo <b@x.org>", ["a@x.org", "Bo <b@x.org>"]),
        ('"Q \\"R\\", S" <q@x.org>', ['Q "R", S <q@x.org>']),
        ("=?utf-8?q?M=C3=BCller,_Jo?= <m@x.org>", ["Müller, Jo <m@x.org>"]),
        ("j@x.org (Jane (the) Doe)", ["Jane (the) Doe <j@x.org>"]),
        ("Jane Doe j@x.org", ["Jane Doe <j@x.org>"]),
        ("\"'Jane'\" < j@x.org >", ["Jane <j@x.org>"]),
        ("Team: a@x.org, b@x.org;, c@x.org", ["a@x.org", "b@x.org", "c@x.org"]),
        ("<@relay.org,@b.org:j@x.org>", ["j@x.org"]),
        ('"j d"@x.org', ['"j d"@x.org']),
        ('"Jane <j@x.org>', ['"Jane <j@x.org>']),
        ("boss@bank.org <thief@x.org>", ["boss@bank.org <thief@x.org>"]),
        ("=?utf-8?q?Jo_<j@x.org>?=", ["Jo <j@x.org>"]),
        ("undisclosed-recipients:;", []),
        ("<Undisclosed-Recipient:;>", []),
    ],
)
def test_addresses_are_read_as_people_and_mailers_write_them(written, people):
    assert list(map(str, parse(mail(f"To: {written}")).to)) == people


def test_repeated_headers_add_their_recipients():
    raw = mail("Cc: a@x.org", "Subject: =?utf-8?q?=C3=A9?=", "CC: b@x.org")

    assert [person.address for person in Opened(raw).addresses("Cc")] == ["a@x.org", "b@x.org"]
    assert (Opened(raw).header("Subject"), Opened(raw).header("X-None")) == ("é", "")
    assert Opened(raw).all_headers == "Cc: a@x.org\nSubject: é\nCC: b@x.org"


@pytest.mark.parametrize(
    "written",
    [
        "Mon, 5 Jan 2026 15:04:00 +0100 (CET)",
        "5 jan 26 09:04 EST",
        "Monday, 05 January 2026 15:04:00 CET",
        "Mon, 5 Jan 2026 19:34:00 +05:30",
        "Mon, 5 Jan 2026 16:04:00 GMT+2",
        "Mon, 5 Jan 2026 15:04:00 +0100 CET",
        "Mon, 5 Jan 2026 2:04:00 PM",
        "Mon Jan  5 14:04:00 2026",
        "05-Jan-2026 14:04:00 +0000",
        "2026-01-05T15:04:00+01:00",
    ],
)
def test_every_spelling_of_a_date_gives_the_same_moment(written):
    assert iso(parse(mail(f"Date: {written}")).date) == "2026-01-05T14:04:00Z"


@pytest.mark.parametrize("written", ["", "soon", "31 Feb 2026 10:00 +0000", "1 Jan 99999 0:00"])
def test_a_date_that_makes_no_sense_is_no_date(written):
    parsed = parse(mail(f"Date: {written}", "Subject: Kept"))

    assert (parsed.date, parsed.subject) == (None, "Kept")


def test_ancestors_are_oldest_first_once_each_and_never_the_message_itself():
    parsed = parse(
        mail(
            "Message-ID: c@x",
            "References: <a@x>,<b\r\n @x> <a@x> <c@x>",
            "In-Reply-To: <p@x>; from <jane@x.org> on Monday",
        )
    )

    assert (parsed.message_id, parsed.references) == ("<c@x>", ("<a@x>", "<b@x>", "<p@x>"))


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("From: Mail Delivery System <MAILER-DAEMON>", "bounce"),
        ("Content-Type: multipart/report; report-type=delivery-status", "bounce"),
        ("Content-Type: multipart/report; boundary=b\r\n\r\n--b", "bounce"),
        ("Auto-Submitted: Auto-Replied (vacation)", "auto-reply"),
        ("Subject: Automatic reply: Plans", "auto-reply"),
        ("List-Id: Talk <talk.example.org>", "list"),
        ("List-Unsubscribe: <mailto:leave@example.org>", "bulk"),
        ("Auto-Submitted: auto-generated", "bulk"),
        ("Auto-Submitted: no", ""),
        ("Subject: Out of office next week?", ""),
    ],
)
def test_mail_that_no_person_wrote_says_why(line, kind):
    assert parse(mail(line)).automatic == kind


@pytest.mark.parametrize("start", [b"\xef\xbb\xbf", b"\r\n  \r\n", b"From a Mon Jan 5 1:00 2026\n"])
def test_what_saving_puts_before_the_headers_is_passed_over(start):
    assert parse(start + mail("Subject: Kept")).subject == "Kept"
