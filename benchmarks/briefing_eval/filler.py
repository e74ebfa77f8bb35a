"""Mail to time the briefing among: a hundred messages a day, back from today."""

from dataclasses import replace

from benchmarks.briefing_eval.mailbox import ACCOUNT, ADDRESS
from mailflare_services.model import clock
from mailflare_services.model.mail import Flags, Role
from mailflare_services.store import folders, ingest, placements
from mailflare_services.store.database import Tx

PER_DAY = 100
BATCH = 2_000

_BODY = "The figures for the last quarter are in, and they look much as we expected them to. " * 12


def add(tx: Tx, count: int) -> None:
    """Of ten messages six are newsletters, three are from people and one is sent. One is unread."""
    list_mail = _prepare("news@example.org", ADDRESS, "List-Id: <news.example.org>\n", _BODY)
    told = _prepare("ana@example.org", ADDRESS, "", _BODY)
    asked = _prepare("raj@example.org", ADDRESS, "", f"{_BODY}Can you check them?")
    sent = _prepare(ADDRESS, "ana@example.org", "", _BODY)
    patterns = [*[list_mail] * 6, told, told, asked, sent]
    inbox, outgoing = (folders.for_role(tx, ACCOUNT, role) for role in (Role.INBOX, Role.SENT))
    for start in range(0, count, BATCH):
        numbers = range(start, min(start + BATCH, count))
        for folder in (inbox, outgoing):
            batch = [
                (_copy(pattern, number), Flags(seen=number % 10 > 0))
                for number in numbers
                if ((pattern := patterns[number % 10]) is sent) == (folder is outgoing)
            ]
            placements.add_local(tx, folder, batch)


def _prepare(sender: str, to: str, headers: str, body: str) -> ingest.Prepared:
    raw = f"From: {sender}\nTo: {to}\nSubject: Figures\n{headers}\n{body}\n".encode()
    return ingest.prepare(ACCOUNT, raw, received=0)


def _copy(pattern: ingest.Prepared, number: int) -> ingest.Prepared:
    """Recent copies differ in their text, so that no cache hides the cost of reading it."""
    date = int(clock.now()) - number * clock.DAY // PER_DAY
    parsed = pattern.parsed._replace(date=date, message_id=f"<{number}@example.org>")
    copy = replace(pattern, id=f"m{number}", parsed=parsed, links=(parsed.message_id,))
    if number > 60 * PER_DAY:
        return replace(copy, words=pattern.words._replace(body="figures"))
    words = pattern.words._replace(written=f"Item {number}. {pattern.words.text}")
    return replace(copy, words=words, indexed=words.packed())
