"""Cuts text into passages, and finds the one that matches a query best."""

from collections.abc import Collection, Iterator

from mailflare_services.model.text import one_line
from mailflare_services.search.footers import own_words
from mailflare_services.search.marks import spellings_of
from mailflare_services.search.query_words import Word
from mailflare_services.search.scoring import Scorer, coverage
from mailflare_services.store import word_index
from mailflare_services.store.database import Tx
from mailflare_services.store.words import searchable, tokens

LENGTH = 240
"""Of a passage that is shown, in characters."""

_LEAD = 40
_BLOCK = 1500
_LONGEST_EXACT = 100_000
_SENTENCE_ENDS = (". ", "? ", "! ", "\n\n", "。")


def blocks(text: str, size: int) -> Iterator[tuple[int, str]]:
    """Pieces of at most that size with their starts, cut after a sentence where there is one."""
    start = 0
    while start < len(text):
        end = start + size
        if end < len(text):
            middle = start + size // 2
            sentence = max(text.rfind(mark, middle, end) for mark in _SENTENCE_ENDS)
            end = (sentence + 1) or (text.rfind(" ", middle, end) + 1) or end
        yield start, text[start:end]
        start = end


def best(text: str, scorer: Scorer) -> tuple[float, str]:
    """The passage with the most of the query, and how much that is. It is 0 without a match."""
    offset, block = 0, text
    if len(text) > _BLOCK:
        offset, block = max(
            blocks(text, _BLOCK),
            key=lambda b: coverage(scorer.matcher.in_tokens(tokens(searchable(b[1]))), scorer.idfs),
        )
    found = scorer.matcher.in_text(block)
    most, first, last = 0.0, 0, 0
    for number, occurrence in enumerate(found):
        end = occurrence.start + LENGTH - _LEAD
        inside = [other for other in found[number : number + 40] if other.end <= end]
        if (covered := coverage(inside, scorer.idfs)) > most:
            most, first, last = covered, offset + occurrence.start, offset + inside[-1].end
    return most, at(text, _start_before(text, first, last))


def of_exact_hits(tx: Tx, keys: Collection[int], query: str) -> dict[int, str]:
    """The passage of each message that has the query's words. Empty if only a header has them."""
    words = [Word((spelling,), idf=1.0) for spelling in spellings_of(query)]
    if not words:
        return {}
    scorer, found = Scorer(words), {}
    for key, entry in word_index.entries(tx, keys).items():
        # Quoted history is worth showing only if nothing else explains the hit.
        in_subject = scorer.matcher.in_text(entry.subject)
        texts = dict.fromkeys([own_words(entry)] if in_subject else [own_words(entry), entry.text])
        passages = (best(text[:_LONGEST_EXACT], scorer) for text in texts)
        found[key] = next((passage for covered, passage in passages if covered), "")
    return found


def _start_before(text: str, first: int, last: int) -> int:
    """The start of the first match's sentence if that is near, else a few words before it."""
    earliest = max(first - 2 * _LEAD, last - LENGTH + 20, 0)
    if earliest == 0:
        return 0
    if (sentence := max(text.rfind(mark, earliest, first) for mark in _SENTENCE_ENDS)) >= 0:
        return sentence + 1
    earliest = max(first - _LEAD, 0)
    return text.find(" ", earliest, first) + 1 or earliest


def at(text: str, start: int) -> str:
    """The passage from there on, as one line, with an ellipsis where the text goes on."""
    line = one_line(text[start : start + 4 * LENGTH])
    if len(line) > LENGTH:
        cut = line.rfind(" ", LENGTH - 20, LENGTH)
        line = f"{line[: cut if cut > 0 else LENGTH]}…"
    return f"…{line}" if line and text[:start].strip() else line
