"""The correspondents whose names are in a question. A model that lacks an address invents one."""

from collections import Counter

from mailflare_services.config.settings import Account
from mailflare_services.drafts import contacts
from mailflare_services.drafts.identities import is_own
from mailflare_services.model.mail import Address, Email, Role
from mailflare_services.search import exact
from mailflare_services.search.operators import BY_NAME
from mailflare_services.search.stop_words import STOP_WORDS
from mailflare_services.store import emails
from mailflare_services.store.database import Tx

MAX_PEOPLE = 3
MAX_WORDS = 30

_NAMESAKES = 2
_LOOKED_AT = 10


def in_question(tx: Tx, account: Account, question: str) -> list[Address]:
    """Those with most of their name in it come first, then those who are written to most."""
    prose = " ".join(word for word in question.split() if "@" not in word)
    words = [word for word in dict.fromkeys(contacts.words_of(prose)) if word not in STOP_WORDS]
    found: Counter[Address] = Counter()
    for word in [word for word in words if len(word) > 1][:MAX_WORDS]:
        namesakes = [
            person
            for person in contacts.find(tx, [account.key], word, _LOOKED_AT)
            if word in contacts.words_of(person.name) and not is_own(account, person.address)
        ]
        found.update(namesakes[:_NAMESAKES])
    return [person for person, _ in found.most_common(MAX_PEOPLE)]


def newest_from(tx: Tx, account: str, person: Address) -> Email | None:
    """Their newest mail outside Junk and Trash."""
    if '"' in person.address:
        return None
    search = exact.Search([account], BY_NAME["from"].spelled(person.address))
    for email in emails.by_keys(tx, exact.find(tx, search, limit=_LOOKED_AT)):
        kept = any(folder.role not in (Role.JUNK, Role.TRASH) for folder in email.folders)
        if kept and email.sender.address.lower() == person.address.lower():
            return email
    return None
