"""Messages, folders and threads."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from mailflare_services.model.protection import Protection


class Role(StrEnum):
    """What a folder is for, in the order in which folders are listed."""

    INBOX = "inbox"
    DRAFTS = "drafts"
    SENT = "sent"
    ARCHIVE = "archive"
    ALL = "all"
    JUNK = "junk"
    TRASH = "trash"


class Kind(StrEnum):
    """The parts of the split inbox."""

    PEOPLE = "people"
    NOTIFICATIONS = "notifications"
    NEWSLETTERS = "newsletters"


class Order(StrEnum):
    """How a list of mail is sorted."""

    NEWEST = "newest"
    OLDEST = "oldest"
    SENDER = "sender"
    SIZE = "size"


class Flag(StrEnum):
    SEEN = "seen"
    FLAGGED = "flagged"
    ANSWERED = "answered"


KEYWORD = "keyword:"
"""Opens a change's `flag` that is an IMAP keyword, since a keyword may be called "seen" too."""

_ATOM = re.compile(r'(?:(?![(){%*"\\\]])[!-~])+')


def is_keyword(name: str) -> bool:
    """Whether IMAP allows the name: ASCII, with no space and none of its own punctuation."""
    return bool(_ATOM.fullmatch(name))


def keyword_in(flag: str | None) -> str | None:
    """The keyword that a change's `flag` names, if it names one."""
    return flag.removeprefix(KEYWORD) if flag and flag.startswith(KEYWORD) else None


@dataclass(frozen=True, slots=True)
class Flags:
    seen: bool = False
    flagged: bool = False
    answered: bool = False
    deleted: bool = False
    draft: bool = False
    keywords: frozenset[str] = frozenset()
    """IMAP keywords, such as $Forwarded or a label. None holds a space."""

    def has(self, flag: str) -> bool:
        """Takes a change's `flag`. Keywords are the same in any letter case."""
        if keyword := keyword_in(flag):
            return keyword.lower() in map(str.lower, self.keywords)
        return bool(getattr(self, flag))

    def changed(self, flag: str, value: bool) -> "Flags":
        if self.has(flag) == value:
            return self
        if keyword := keyword_in(flag):
            others = frozenset(name for name in self.keywords if name.lower() != keyword.lower())
            return replace(self, keywords=others | {keyword} if value else others)
        return replace(self, **{Flag(flag).value: value}, keywords=self.keywords)


@dataclass(frozen=True, slots=True)
class Address:
    name: str
    address: str

    @property
    def label(self) -> str:
        return self.name or self.address

    def __str__(self) -> str:
        """For display. A header is built by `mime`, never from this."""
        return f"{self.name} <{self.address}>" if self.name and self.address else self.label


@dataclass(frozen=True, slots=True)
class Attachment:
    filename: str
    content_type: str
    size: int
    inline: bool = False
    """A small picture in the body, such as a logo, for which no message counts as having a file."""


@dataclass(frozen=True, slots=True)
class EventSpan:
    """Enough of an invitation to find it by a day. A series spans all of its dates."""

    uid: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Parsed:
    """What the store derives from a message's bytes. All of its text is harmless."""

    subject: str = ""
    sender: Address = Address("", "")
    to: tuple[Address, ...] = ()
    cc: tuple[Address, ...] = ()
    bcc: tuple[Address, ...] = ()
    reply_to: tuple[Address, ...] = ()
    date: int | None = None
    message_id: str = ""
    """With its angle brackets; empty if the mail has none."""
    references: tuple[str, ...] = ()
    """Ancestors from References and In-Reply-To, oldest first, with angle brackets."""
    list_id: str = ""
    automatic: str = ""
    """Why no person wrote this: bounce, auto-reply, list or bulk. Empty if one did."""
    kind: Kind = Kind.PEOPLE
    """By the headers alone."""
    event: EventSpan | None = None
    attachments: tuple[Attachment, ...] = ()
    signed: bool = False
    """Whether it carries a signature, good or not."""
    encrypted: bool = False
    text: str = ""
    """The visible words of the body, for the index."""
    own_text: str = ""
    """Those that the author wrote: without quoted history, signatures and list footers."""
    snippet: str = ""


@dataclass(frozen=True, slots=True)
class Folder:
    id: int
    account: str
    name: str
    """As the server spells it, with its prefix and delimiters."""
    role: Role | None
    delimiter: str
    selectable: bool
    shared: bool
    total: int
    unread: int
    is_view: bool = False
    """The server fills it from a flag, as Gmail does Starred. Mail is not moved out of it."""
    kept_from: str | None = None
    """Set if it exists only here, for the mail that vanished from the server's folder so named."""

    @property
    def takes_mail(self) -> bool:
        return self.selectable and not self.kept_from


@dataclass(frozen=True, slots=True)
class Email:
    """A stored message as the person sees it: with their waiting changes laid over."""

    id: str
    key: int
    """The store's date-ordered rowid. It never leaves the program."""
    account: str
    thread_id: str
    subject: str
    sender: Address
    to: tuple[Address, ...]
    cc: tuple[Address, ...]
    reply_to: tuple[Address, ...]
    date: int
    message_id: str
    references: tuple[str, ...]
    list_id: str
    automatic: str
    attachments: tuple[Attachment, ...]
    snippet: str
    size: int
    complete: bool
    """False for a very large message of which only the start has been fetched."""
    unread: bool
    flagged: bool
    answered: bool
    folders: tuple[Folder, ...]
    bcc: tuple[Address, ...] = ()
    labels: tuple[str, ...] = ()
    signed: bool = False
    """As far as shows without decrypting, and whether or not the signature is good."""
    encrypted: bool = False
    quoting: Protection | None = None
    """Set only on a decrypted copy: what a draft that takes from it must get."""

    @property
    def is_draft(self) -> bool:
        return any(folder.role == Role.DRAFTS for folder in self.folders)


@dataclass(frozen=True, slots=True)
class ThreadRow:
    """One line of the mail list."""

    thread_id: str
    account: str
    email_id: str
    """The newest message that put this thread in the list."""
    subject: str
    senders: tuple[Address, ...]
    recipients: tuple[Address, ...]
    snippet: str
    date: int
    size: int
    """How many messages the thread has, in every folder."""
    unread: bool
    flagged: bool
    has_attachment: bool
    has_draft: bool
    message_bytes: int = 0
    labels: tuple[str, ...] = ()
    folder: Folder | None = None
    """Where a search result is, unless that is an inbox."""
    is_thread: bool = True
    """False in an unthreaded list, where the row stands for its message alone."""
    is_close_match: bool = False
    matched_file: str = ""
    """The attachment that the snippet is from."""

    @property
    def id(self) -> str:
        return self.thread_id if self.is_thread else self.email_id


@dataclass(frozen=True, slots=True)
class SyncStatus:
    account: str
    address: str
    local: bool
    state: str
    """new, syncing, idle, offline or failed."""
    detail: str
    """The folder being fetched, or a sentence that says what went wrong."""
    done: int
    total: int
    synced_at: float | None
