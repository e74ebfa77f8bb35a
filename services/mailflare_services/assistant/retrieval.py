"""The mail that goes to the model with a question: the selected thread and the best matches.

A model that must invent a query finds little, so the question itself goes through ranked search.
Text is read through the tools, as the assistant, so consent and the activity log cover it.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from mailflare_services.assistant import budget, named_people, prompt, style
from mailflare_services.config.settings import Settings
from mailflare_services.drafts.identities import is_own
from mailflare_services.model.errors import MailflareError
from mailflare_services.model.mail import Address, Email, Role
from mailflare_services.model.text import one_line
from mailflare_services.search import exact, ranked
from mailflare_services.search.ranked import Hit
from mailflare_services.store import activity, emails
from mailflare_services.store.database import Database

MAX_QUERY_WORDS = 100
MAX_THREADS = 12
MAX_TOKENS = 12_000
WEAKEST = 0.45
"""A hit with less than this share of the best hit's score is not worth its tokens."""
PARTLY = 0.5
"""A hit with less than this share of the question's words is often chance, and gets little room."""
ROOMY = 16_384
"""From this context size on, the model also gets the text of every weak hit, and a sample of the
person's mail to imitate."""

_HEADER_TOKENS = 35
_LEAST_TEXT = 70
_SAMPLE_TOKENS = 150
_TELLING_FOLDERS = (Role.JUNK, Role.TRASH, Role.DRAFTS)

ReadThread = Callable[[str], dict[str, Any]]
"""Gives the result of get_thread for an email's id."""


@dataclass
class Retrieved:
    data: dict[str, Any] = field(default_factory=dict)
    """What the model is given."""
    emails: list[str] = field(default_factory=list)
    """The ids of all messages that it names or draws on."""
    selection_cut: bool = False


class Retriever:
    def __init__(self, db: Database, settings: Settings, account: str, context_size: int) -> None:
        self._db = db
        self._settings = settings
        self._account = account
        self._context_size = context_size
        self._room = min(context_size // 8, MAX_TOKENS)
        self._threads = min(max(context_size // 2048, 3), MAX_THREADS)

    def with_text(self, question: str, selected: Email | None, read: ReadThread) -> Retrieved:
        """For a model that may read all of the account."""
        found, room = Retrieved(), self._room
        hits, notice = self.best_hits(question, selected)
        about_selection = {}
        if selected:
            share = room * 2 // 3 if hits else room
            thread, found.selection_cut = self._thread(Hit(selected, ""), share, read, found)
            about_selection = {"selected_thread": thread}
            room -= budget.tokens(budget.as_json(thread))
        matches = []
        for place, hit in enumerate(hits):
            if room < _HEADER_TOKENS + _LEAST_TEXT:
                break
            # Each hit may take half of what is left, so the best has the most of its thread.
            share = room if place == len(hits) - 1 else room // 2
            if hit.covered >= PARTLY:
                matches.append(self._thread(hit, share, read, found)[0])
            elif place == 0:
                matches.append(self._thread(hit, share // 2, read, found)[0])
            elif self._context_size >= ROOMY:
                matches.append(self._thread(hit, 0, read, found)[0])
            else:
                matches.append(self._headers(hit.email))
                found.emails.append(hit.email.id)
            room -= budget.tokens(budget.as_json(matches[-1]))
        # A model attends most to what it read last, so the selection stands next to the question.
        found.data = {"search_results": matches, "notice": notice or None} | about_selection
        if selected:
            found.data["user_writes"] = self.style_for(selected, found.emails)
        people = self._people(question, selected, found.emails)
        found.data = {"people_named": people or None} | found.data
        return found

    def _people(
        self, question: str, selected: Email | None, sources: list[str]
    ) -> list[dict[str, Any]]:
        """What it takes to write to someone, or to answer them. It adds to `sources`."""
        account = self._settings.accounts.get(self._account)
        with self._db.read() as tx:
            named = named_people.in_question(tx, account, question) if account else []
            if selected:
                sender = selected.sender.address.lower()
                named = [person for person in named if person.address.lower() != sender]
            newest = [named_people.newest_from(tx, self._account, person) for person in named]
        people = []
        for person, email in zip(named, newest, strict=True):
            about: dict[str, Any] = {"person": str(person)[:120]}
            if email:
                about["newest_email"] = {"id": email.id, "subject": email.subject[:200]}
                sources.append(email.id)
            people.append(about | {"user_writes": self._style([person], sources)})
        return people

    def headers_only(self, question: str, selected: Email | None) -> Retrieved:
        """For a model that needs consent for text. Even the order owes nothing to a body."""
        hits, notice = self.best_hits(question, selected, headers_only=True)
        data = {
            "search_results": [self._headers(hit.email) for hit in hits],
            "notice": notice or None,
        }
        return Retrieved(data, [hit.email.id for hit in hits])

    def passages(self, hits: Sequence[Hit], read_email: Callable[[str], str]) -> dict[str, Any]:
        """The hits alone, without the rest of their threads."""
        share = self._room // max(len(hits), 1)
        return {
            "emails": [
                self._item(hit.email)
                | {"subject": hit.email.subject}
                | _excerpt(_tidy(read_email(hit.email.id)), share, hit)
                for hit in hits
            ]
        }

    def best_hits(
        self, question: str, selected: Email | None, *, headers_only: bool = False
    ) -> tuple[list[Hit], str]:
        """The best hit of each thread but the selected one, and why some may be missing."""
        search = exact.Search([self._account], _as_query(question), headers_only=headers_only)
        ranking = ranked.find(self._db, search, self._settings.search, limit=self._threads * 5)
        # Spam can be stuffed with any words, and would then come with every question.
        hits = [hit for hit in ranking.hits if not _is_junk(hit.email)]
        least = WEAKEST * max((hit.strength for hit in hits), default=0)
        by_thread: dict[str, Hit] = {}
        for hit in hits:
            if hit.strength >= least:
                by_thread.setdefault(hit.email.thread_id, hit)
        if selected:
            by_thread.pop(selected.thread_id, None)
        most = self._threads * 3 // 4 if selected else self._threads
        with self._db.read() as tx:
            # A question is prose, so remarks on how it reads as a query would only be noise.
            notice = ranking.notice.removeprefix(exact.notice(tx, search)).strip()
        return list(by_thread.values())[:most], notice

    def style_for(self, email: Email, sources: list[str]) -> dict[str, Any] | None:
        """How the person writes to whoever would get a reply. It adds to `sources`."""
        people = email.to if self._is_own(email) else email.reply_to or (email.sender,)
        manner = self._style(people, sources)
        return manner and {"to": ", ".join(person.address for person in people)} | manner

    def _style(self, people: Sequence[Address], sources: list[str]) -> dict[str, Any] | None:
        addresses = [person.address for person in people]
        with self._db.read() as tx:
            found = style.toward(tx, self._account, addresses)
        if found is None:
            return None
        sources += found.sources
        with self._db.write() as tx:
            activity.record(
                tx, "assistant", "writing style", account=self._account, quoted=found.sources
            )
        shown = found.outline()
        if self._context_size >= ROOMY:
            shown["sample"] = budget.cut(found.latest, _SAMPLE_TOKENS)
        return shown

    def _thread(
        self, hit: Hit, room: int, read: ReadThread, found: Retrieved
    ) -> tuple[dict[str, Any], bool]:
        """The hit with the newest other messages, which may correct it, and whether it was cut."""
        try:
            thread = read(hit.email.id)
        except MailflareError:
            thread = {"emails": [], "total": 1}
        whole = {message["id"]: _sealed(message) for message in thread["emails"]}
        most = max(room // (_HEADER_TOKENS + _LEAST_TEXT), 1)
        others = [id for id in reversed(whole) if id != hit.email.id]
        kept = {hit.email.id, *others[: most - 1]}
        with self._db.read() as tx:
            messages = emails.by_ids(tx, [id for id in whole if id in kept])
        texts = [_tidy(whole[message.id]["body"]) for message in messages]
        sizes = list(map(budget.tokens, texts))
        share = max(budget.fair_share(sizes, room - _HEADER_TOKENS * len(sizes)), _LEAST_TEXT)
        items = [
            self._item(message)
            | _particulars(whole[message.id])
            | _excerpt(text, share, hit if message.id == hit.email.id else None)
            for message, text in zip(messages, texts, strict=True)
        ]
        found.emails += [message.id for message in messages]
        left_out = thread["total"] - len(items)
        cut = bool(left_out) or any("truncated" in item for item in items)
        subject = hit.email.subject[:200]
        return {"subject": subject, "emails_left_out": left_out or None, "emails": items}, cut

    def _headers(self, email: Email) -> dict[str, Any]:
        return {"subject": email.subject[:200], "emails": [self._item(email)]}

    def _item(self, email: Email) -> dict[str, Any]:
        item: dict[str, Any] = {"id": email.id, "from": str(email.sender)[:120]}
        if self._is_own(email):
            item |= {"from": "the user", "to": [str(person)[:120] for person in email.to[:3]]}
        item["date"] = f"{datetime.fromtimestamp(email.date):%Y-%m-%d}"
        if all(folder.role in _TELLING_FOLDERS for folder in email.folders):
            item["folder"] = email.folders[0].name
        return item

    def _is_own(self, email: Email) -> bool:
        """A From header can be forged, so mail in an inbox or in Junk does not count."""
        account = self._settings.accounts.get(self._account)
        arrived = all(folder.role in (Role.INBOX, Role.JUNK) for folder in email.folders)
        return bool(account and is_own(account, email.sender.address)) and not arrived


def _as_query(question: str) -> str:
    """In prose, quotes, brackets and dashes mean nothing to a search. Operators still filter."""
    words = re.findall(r'[^\s"“”()-][^\s"“”()]{0,99}', question)
    return " ".join(words[:MAX_QUERY_WORDS])


def _is_junk(email: Email) -> bool:
    return all(folder.role == Role.JUNK for folder in email.folders)


def _sealed(message: dict[str, Any]) -> dict[str, Any]:
    """A lookup is stored, so decrypted text waits until the model asks for it."""
    blank: dict[str, Any] = {"body": "", "attachments": [], "invitation": None, "truncated": False}
    return message | blank if message["encrypted"] else message


def _particulars(message: dict[str, Any]) -> dict[str, Any]:
    invitation = message["invitation"]
    facts = {
        "attachments": [file["filename"][:80] for file in message["attachments"][:5]],
        "invitation": invitation and {n: invitation[n] for n in ("when", "location", "status")},
        "encrypted": message["encrypted"],
        "warnings": message["warnings"],
        "truncated": message["truncated"],
    }
    particulars: dict[str, Any] = prompt.compact(facts)
    return particulars


def _tidy(text: str) -> str:
    return re.sub(r"\s*\n\s*", "\n", re.sub(r"[ \t]+", " ", text)).strip()


def _excerpt(text: str, room: int, hit: Hit | None) -> dict[str, Any]:
    """All of the text if it fits, else the part around the hit's passage."""
    passage = hit.passage if hit else ""
    fields: dict[str, Any] = {}
    if hit and hit.filename:
        fields["in_attachment"], passage = {"filename": hit.filename[:80], "text": passage}, ""
    if budget.tokens(text) <= room:
        return {"text": text} | fields
    text, start = one_line(text), 0
    if passage:
        start = text.find(passage.strip("…")[:40])
        if start < 0:
            return {"text": passage, "truncated": True} | fields
        spare = len(budget.cut(text, room)) - len(passage)
        start = text.rfind(" ", 0, max(start - max(spare, 0) // 3, 0)) + 1
    lead = "…" if start else ""
    return {"text": f"{lead}{budget.cut(text[start:], room)}…", "truncated": True} | fields
