"""Ranked search: any of the words, in any spelling, or their meaning. The operators filter.

Nothing is ever filed by it. Each function blocks, so a screen calls it from a thread.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mailflare_services.config.search_settings import SearchSettings
from mailflare_services.model.mail import Email
from mailflare_services.search import (
    candidates,
    completeness,
    exact,
    passages,
    query_words,
    vocabulary,
)
from mailflare_services.search.exact import Filter, Search
from mailflare_services.search.footers import own_words
from mailflare_services.search.marks import Span, Spelling
from mailflare_services.search.meaning import model_files, nearest, vectors
from mailflare_services.search.meaning.model_files import ModelUnavailable
from mailflare_services.search.meaning.nearest import Near
from mailflare_services.search.query import AllOf, Node, Not, Term, terms
from mailflare_services.search.query_words import Counts, Word
from mailflare_services.search.scoring import CARRIED, Score, Scorer
from mailflare_services.store import attachment_index, emails, word_index
from mailflare_services.store.attachment_index import AttachmentText
from mailflare_services.store.database import IN, Database, Tx, among
from mailflare_services.store.word_index import Entry
from mailflare_services.store.words import has_word, searchable

MAX_HITS = 200

FUSION_K = 3
MEANING_WEIGHT = 0.7
"""What a rank by meaning counts, beside 1 for a rank by words when some mail has them all."""
DISCARDED = 0.7
"""What is left of the score of mail that is only in Junk or Trash."""


@dataclass(frozen=True)
class Hit:
    email: Email
    passage: str
    """One harmless line of the body or of an attachment. Empty in a search of headers only."""
    marks: tuple[Span, ...] = ()
    """Where the query's words are in the passage."""
    filename: str = ""
    """The attachment that the passage is from."""
    strength: float = 1.0
    """Its score by words as a share of the best score. It is 1 for a hit by meaning."""
    covered: float = 1.0
    """The share of the query's words that it has. It is 1 for a hit by meaning."""


@dataclass(frozen=True)
class Ranking:
    hits: list[Hit]
    more: bool
    notice: str
    """How doubtful terms were read, and why the hits may be incomplete."""
    spellings: tuple[Spelling, ...] = ()
    """For `marks.finder`, to mark an opened message or a subject."""


def find(
    db: Database, search: Search, settings: SearchSettings, *, limit: int = 20, offset: int = 0
) -> Ranking:
    """The best hits first. A query of operators alone gives its newest mail."""
    with db.read() as tx:
        return _Ranker(db, tx, search, settings).by_query(Filter(), limit, offset)


def close_matches(
    db: Database, search: Search, settings: SearchSettings, *, limit: int = 20
) -> Ranking:
    """Ranked hits outside the threads that the exact search finds."""
    with db.read() as tx:
        found = exact.select(tx, search)
        others = Filter("", f"m.thread NOT IN (SELECT m.thread {found.sql})", found.parameters)
        return _Ranker(db, tx, search, settings).by_query(others, limit, 0)


def similar(
    db: Database, email: Email, search: Search, settings: SearchSettings, *, limit: int = 20
) -> Ranking:
    """More like this: mail of other threads. `search` says where to look, and may filter."""
    with db.read() as tx:
        entry = word_index.entries(tx, [email.key]).get(email.key)
        body = own_words(entry) if entry and not search.headers_only else ""
        text = f"{email.subject}\n{body}"
        wanted = exact.filter_of(tx, search, exact.understand(tx, search).root)
        others = exact.all_of([wanted, Filter("", "m.thread != ?", [email.thread_id])], [])
        words = query_words.of_text(text, Counts(tx, search))
        return _Ranker(db, tx, search, settings).ranking(words, text, others, limit, 0)


@dataclass
class _Ranker:
    db: Database
    tx: Tx
    search: Search
    settings: SearchSettings

    def by_query(self, within: Filter, limit: int, offset: int) -> Ranking:
        query = exact.understand(self.tx, self.search)
        parts = list(_flattened(query.root))
        worded = [part for part in parts if _is_words(part)]
        filters = [self._filter(AllOf(tuple(p for p in parts if p not in worded))), within]
        typed = [term for part in worded for term in terms(part)]
        notices = list(map(str, query.doubts[:3]))
        if not typed:
            ranking = self._newest(exact.all_of(filters, []), limit, offset)
        else:
            phrases = [self._phrase(p) for p in worded if isinstance(p, Term) and p.quoted]
            if phrases and not self._keys(exact.all_of(filters + phrases, []), 1):
                phrases, typed = [], [replace(term, quoted=False) for term in typed]
                notices.append("The words in quotes were searched for one by one.")
            known = vocabulary.current(self.tx, self.db.path)
            words = query_words.of_terms(typed, Counts(self.tx, self.search), known)
            text = " ".join(term.text for term in typed)
            ranking = self.ranking(words, text, exact.all_of(filters + phrases, []), limit, offset)
        return replace(ranking, notice=" ".join([*notices, ranking.notice]).strip())

    def _filter(self, node: Node) -> Filter:
        return exact.filter_of(self.tx, self.search, node)

    def _phrase(self, term: Term) -> Filter:
        """Words in quotes are required, in the message or in one of its attachments."""
        if self.search.headers_only:
            return self._filter(term)
        sql, parameters = self._filter(term).condition()
        in_file = """m.key IN (SELECT message FROM attachment_search CROSS JOIN attachment_texts
            ON id = attachment_search.rowid WHERE attachment_search MATCH ?)"""
        match = word_index.phrase(searchable(term.text), prefix=term.prefix)
        return Filter("", f"({sql} OR {in_file})", [*parameters, match])

    def _keys(self, wanted: Filter, limit: int) -> list[int]:
        found = exact.selection_of(self.search, wanted)
        sql = f"SELECT m.key {found.sql} ORDER BY {found.key} DESC LIMIT ?"
        return self.tx.column(sql, [*found.parameters, limit])

    def _newest(self, wanted: Filter, limit: int, offset: int) -> Ranking:
        keys = self._keys(wanted, offset + limit + 1)[offset:]
        found = emails.by_keys(self.tx, keys[:limit])
        hits = [Hit(email, "" if self.search.headers_only else email.snippet) for email in found]
        notice = completeness.of_exact_search(self.tx, self.search.accounts)
        return Ranking(hits, len(keys) > limit, notice)

    def ranking(
        self, words: Sequence[Word], text: str, wanted: Filter, limit: int, offset: int
    ) -> Ranking:
        scorer = Scorer(words)
        present = [word for word in words if word.messages]
        scores = self._by_words(present, scorer, wanted) if present else {}
        near, notice = self._by_meaning(text, wanted)
        keys = _fused(scores, list(near))[:MAX_HITS]
        shown = emails.by_keys(self.tx, keys[offset : offset + limit])
        if self.search.headers_only:
            hits = [Hit(email, "") for email in shown]
        else:
            entries = word_index.entries(self.tx, (email.key for email in shown))
            hits = [
                self._hit(
                    email, entries[email.key], scorer, scores.get(email.key), near.get(email.key)
                )
                for email in shown
                if email.key in entries
            ]
        if best := max((score.value for score in scores.values()), default=0):
            for place, hit in enumerate(hits):
                if (key := hit.email.key) not in near:
                    score = scores[key]
                    hits[place] = replace(hit, strength=score.value / best, covered=score.covered)
        spellings = tuple(spelling for word in words for spelling in word.spellings)
        return Ranking(hits, len(keys) > offset + limit, notice, spellings)

    def _by_meaning(self, text: str, wanted: Filter) -> tuple[dict[int, Near], str]:
        """Also says what the index or the model lacks. Vectors count as body."""
        accounts = self.search.accounts
        if self.search.headers_only:
            return {}, completeness.of_exact_search(self.tx, accounts)
        if not self.settings.meaning:
            return {}, completeness.of_ranked_search(self.tx, accounts, None)
        try:
            model = model_files.require(self.db.path.parent, self.settings)
            near = nearest.find(
                self.db, self.tx, model, text, exact.condition_of(self.search, wanted)
            )
        except ModelUnavailable as error:
            behind = completeness.of_ranked_search(self.tx, accounts, None)
            return {}, f"Only words were searched, not meaning. {error} {behind}".rstrip()
        return near, completeness.of_ranked_search(self.tx, accounts, vectors.version(model))

    def _by_words(self, words: Sequence[Word], scorer: Scorer, wanted: Filter) -> dict[int, Score]:
        """Best first, and of equals the newest."""
        tx, headers_only = self.tx, self.search.headers_only
        keys = candidates.messages(tx, self.search, wanted, words)
        files: dict[int, list[AttachmentText]] = {}
        if not headers_only:
            ids = candidates.attachments(tx, self.search, wanted, words)
            for file in attachment_index.by_ids(tx, ids).values():
                files.setdefault(file.message, []).append(file)
        scores = {
            key: scorer.score(entry, files.get(key, ()), headers_only=headers_only)
            for key, entry in word_index.entries(tx, keys | files.keys()).items()
        }
        kept = set(
            tx.column(
                "SELECT message FROM listings CROSS JOIN folders ON id = folder"
                f" WHERE message {IN} AND coalesce(role, '') NOT IN ('junk', 'trash')",
                [among(scores)],
            )
        )
        values = {key: s.value * (1 if key in kept else DISCARDED) for key, s in scores.items()}
        best = sorted(values, key=lambda key: (values[key], key), reverse=True)
        return {key: scores[key] for key in best}

    def _hit(
        self, email: Email, entry: Entry, scorer: Scorer, score: Score | None, near: Near | None
    ) -> Hit:
        own = own_words(entry)
        file = score.attachment if score else None
        covered, passage = passages.best(file.text if file else own, scorer)
        if own != entry.text and not file:
            in_carried, other = passages.best(entry.text, scorer)
            if in_carried * CARRIED > covered:
                covered, passage = in_carried, other
        if near and not covered:
            if near.attachment is not None:
                files = attachment_index.of_messages(self.tx, [email.key])
                file = next(iter(files[near.attachment :]), None)
            passage = passages.at(file.text if file else own, near.start)
        marks = tuple(scorer.matcher.spans(passage))
        return Hit(email, passage, marks, file.filename if file else "")


def _flattened(node: Node) -> Iterator[Node]:
    if isinstance(node, AllOf):
        for part in node.parts:
            yield from _flattened(part)
    else:
        yield node


def _is_words(node: Node) -> bool:
    if isinstance(node, Term):
        return node.operator is None and has_word(node.text)
    return not isinstance(node, Not) and all(map(_is_words, node.parts))


def _fused(by_words: dict[int, Score], by_meaning: list[int]) -> list[int]:
    """Reciprocal rank fusion. Of equals, the hit by words comes first.

    When no mail has much of the query, the query is in other words, and its words count less.
    """
    covered = max((score.covered for score in by_words.values()), default=0)
    scores: dict[int, float] = {}
    for keys, weight in ((list(by_words), covered), (by_meaning, MEANING_WEIGHT)):
        for rank, key in enumerate(keys, 1):
            scores[key] = scores.get(key, 0) + weight / (FUSION_K + rank)
    return sorted(scores, key=lambda key: -scores[key])
