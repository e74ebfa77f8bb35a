import base64

import pytest

from mailflare_services.mime.read.opened import Opened
from mailflare_services.mime.read.parse import parse
from mailflare_services.mime.read.quotes import segments
from mailflare_services.model.errors import NotFound
from tests.support.store import make_mail


def part(kind, body, *headers):
    return "\r\n".join([f"Content-Type: {kind}", *headers, "", body])


def multipart(subtype, *parts):
    inside = "".join(f"--{subtype}\r\n{part}\r\n" for part in parts)
    return part(f"multipart/{subtype}; boundary={subtype}", f"{inside}--{subtype}--")


def text(message):
    return Opened(message.encode()).text


def files(message):
    return [file.filename for file in parse(message.encode()).attachments]


PLAIN, HTML = part("text/plain", "In plain."), part("text/html", "<p>In <b>HTML</b>.</p>")
PHOTO = part("image/png; name=a.png", "AAAA", "Content-Transfer-Encoding: base64")


def test_a_body_split_around_a_photo_is_read_whole():
    message = multipart("mixed", PLAIN, PHOTO, part("text/plain", "And after."))

    assert (text(message), files(message)) == ("In plain.\n\nAnd after.", ["a.png"])


def test_one_alternative_is_shown_and_the_files_of_the_other_are_kept():
    message = multipart("alternative", PLAIN, multipart("mixed", HTML, PHOTO, HTML))

    assert (text(message), files(message)) == ("In plain.", ["a.png"])


@pytest.mark.parametrize("stub", [" \r\n", "Please use an HTML viewer."])
def test_html_is_shown_when_the_plain_version_says_nothing(stub):
    news = "Real news. " * 20
    message = multipart("alternative", part("text/plain", stub), part("text/html", news))

    assert text(message) == news.strip()


def test_flowed_text_is_joined_but_quotes_and_signatures_keep_their_lines():
    body = "One \r\nline.\r\n> Quo \r\n> ted \r\n>> Deeper\r\n From here\r\n-- \r\nAda"

    assert text(part("text/plain; format=flowed", body)).split("\n") == [
        *("One line.", "> Quo ted ", ">> Deeper", "From here", "-- ", "Ada")
    ]
    assert text(part('text/plain; format="Flowed"; delsp=yes', "日本 \r\n語")) == "日本語"


def test_an_attached_message_is_both_a_file_and_readable():
    inner = make_mail("Budget 1/2", "The figures.", attachments=[("q.csv", "text/csv", b"1")])
    message = multipart("mixed", PLAIN, part("message/rfc822", inner.decode()))

    assert files(message) == ["Budget 1_2.eml"]
    assert Opened(message.encode()).attachment(0).data() == inner
    assert "Attachments: q.csv\n\nThe figures." in text(message)
    assert parse(message.encode()).snippet == "In plain."


def test_a_signature_is_neither_text_nor_an_attachment():
    message = multipart("signed", PLAIN, part("application/pgp-signature; name=s.asc", "SIG"))

    assert (text(message), files(message)) == ("In plain.", [])


def test_opaque_signed_mail_is_read_and_encrypted_mail_says_so():
    inner = PLAIN.encode()
    signed = bytes.fromhex("3080 06092a864886f70d010702 a080 3080 020101 3100 3080")
    signed += bytes.fromhex("06092a864886f70d010701 a080 2480")
    signed += b"\x04\x05" + inner[:5] + bytes([4, 0x81, len(inner) - 5]) + inner[5:] + bytes(6)

    def smime(data):
        encoded = base64.b64encode(data).decode()
        return part("application/pkcs7-mime", encoded, "Content-Transfer-Encoding: base64")

    assert text(smime(signed)) == "In plain."
    assert "encrypted" in text(smime(b"0\x80 something else"))
    assert "encrypted" in text(multipart("encrypted", part("application/octet-stream", "x")))


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("filename*1*=%A4.txt; filename*0*=utf-8'en'%C3; filename=a.txt", "ä.txt"),
        ('filename*0="a b"; filename*1=".txt"', "a b.txt"),
        ('FileName = "=?utf-8?q?=C3=A4?= 1; 2.txt"', "ä 1; 2.txt"),
        ("filename=two words.txt; size=3", "two words.txt"),
        ('filename="../../.ssh/authorized_keys"', "authorized_keys"),
        ('filename="C:\\Users\\me\\cv.doc"', "cv.doc"),
        ('filename=".bashrc"', "bashrc"),
        ('filename="-rf"', "rf"),
        ('filename="a\u202efdp.exe\x1b"', "afdp.exe"),
        ('filename=".."', "attachment"),
        (f'filename="{"é" * 400}.pdf"', "é" * 98 + ".pdf"),
        ("", "attachment-1.pdf"),
    ],
)
def test_file_names_are_decoded_and_safe(written, name):
    assert files(part("application/pdf", "x", f"Content-Disposition: attachment; {written}")) == [
        name
    ]


@pytest.mark.parametrize(
    "encoded", ["SGkgeW91", "SGkg\r\neW91====", "SGk=\r\nIHlvdQ", "SGkgeW91=\r\n-- \r\nThe list"]
)
def test_base64_is_read_whatever_its_padding(encoded):
    assert text(part("text/plain", encoded, "Content-Transfer-Encoding: BASE64 ")) == "Hi you"


@pytest.mark.parametrize(
    "message",
    [
        part("multipart/mixed; boundary=b", f"--b\r\n{PLAIN}"),
        part("multipart/mixed; boundary=other", f"--b\r\n{PLAIN}\r\n--b--"),
        part("multipart/mixed", "In plain."),
        part("multipart/mixed; boundary=b", "--b \r\n\r\nIn plain.\r\n--b--\r\nEpilogue"),
        multipart("mixed", multipart("mixed2", PLAIN)),
        "Subject: No blank line\r\nIn plain.",
        "In plain.",
        PLAIN.replace("\r\n", "\r"),
        part("text", "In plain."),
    ],
)
def test_broken_structure_still_shows_the_text(message):
    assert text(message) == "In plain."


def test_the_start_of_a_very_large_message_is_read():
    raw = make_mail("Big", "Here.", attachments=[("film.mp4", "video/mp4", bytes(90_000))])

    parsed = parse(raw[:20_001])

    assert (parsed.subject, parsed.snippet) == ("Big", "Here.")
    assert [file.filename for file in parsed.attachments] == ["film.mp4"]


def test_attachments_give_their_bytes_and_only_text_gives_text():
    data = bytes(range(256))
    raw = make_mail(
        attachments=[
            ("a.bin", "application/octet-stream", data),
            ("b.patch", "application/octet-stream", b"+new\x1b[2J\r\n"),
            ("c.html", "text/html", b"<p>Seen<p hidden>Unseen"),
        ]
    )

    assert (Opened(raw).attachment(0).data(), parse(raw).attachments[0].size) == (data, 256)
    assert [Opened(raw).attachment(index).text() for index in range(3)] == [None, "+new[2J", "Seen"]
    with pytest.raises(NotFound, match="3 files"):
        Opened(raw).attachment(-1).data()


def test_a_quotation_takes_its_attribution_with_it():
    quote = "On Mon, 5 Jan 2026 at 10:00, Ana <a@x.org>\nwrote:\n\n> Ready?\n\n> Sure?"

    body = f"Hi,\n\n{quote}\nYes:\n>From now on."

    assert [(kind == "quoted", body[start:end].strip()) for kind, start, end in segments(body)] == [
        *((False, "Hi,"), (True, quote), (False, "Yes:\n>From now on."))
    ]


def test_outlook_history_is_a_quotation_unless_it_is_all_there_is():
    history = "\nFrom: Ana\nSent: Monday\nTo: Me\n\nReady?"

    assert Opened(make_mail(body=f"Yes.\n{history}")).text_without_quotes == "Yes."
    assert "Ready?" in Opened(make_mail(body=history)).text_without_quotes


def test_the_snippet_is_what_the_author_wrote():
    assert parse(make_mail(body="Ana wrote:\n> Ready?\n\nYes,\nI am.")).snippet == "Yes, I am."


def test_the_colour_codes_of_a_mailed_log_go_whole():
    raw = make_mail(body="\x1b[1;32mPassed\x1b[0m")

    assert (Opened(raw).text, parse(raw).text.strip()) == ("Passed", "Passed")
