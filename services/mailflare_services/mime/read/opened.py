"""The one way from a message's bytes to what is in it."""

from dataclasses import dataclass

from mailflare_services.mime.lazy import lazy
from mailflare_services.mime.limits import Unreadable
from mailflare_services.mime.links import distinct_links
from mailflare_services.mime.read import quotes
from mailflare_services.mime.read.alternatives import missing_words
from mailflare_services.mime.read.clear_copy import clear_copy
from mailflare_services.mime.read.content import (
    MESSAGE_TYPES,
    Content,
    File,
    heading_of,
    read_content,
)
from mailflare_services.mime.read.folding import folded
from mailflare_services.mime.read.headers import charset_label, phrase
from mailflare_services.mime.read.invitation import Invitation, read_invitation
from mailflare_services.mime.read.pictures import Pictures, content_id, is_decoration, is_picture
from mailflare_services.mime.read.pieces import Html, Piece, Remark, Unprotected
from mailflare_services.mime.read.security import Security, security_of
from mailflare_services.mime.read.tree import Part, read_head
from mailflare_services.mime.read.unwrapping import Keys
from mailflare_services.model.document import Block, Document, Link, Note, Version
from mailflare_services.model.errors import NotFound
from mailflare_services.model.mail import Address
from mailflare_services.model.text import counted

_TEXT_TYPE_ENDINGS = ("json", "xml", "yaml", "toml", "/ics", "/sql", "-sh", "-patch", "-diff")
_TEXT_EXTENSIONS = (
    ".txt", ".md", ".csv", ".tsv", ".log", ".patch", ".diff", ".json", ".xml", ".yaml", ".yml",
    ".toml", ".ini", ".conf", ".ics", ".vcf", ".asc", ".py", ".c", ".h", ".rs", ".go", ".sh",
)  # fmt: skip
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ONLY_REMOTE = "This message has only remote pictures, which Mailflare does not fetch."


class Opened:
    """A message, whose parts are worked out when they are asked for, and once.

    Nothing here raises on bad mail, and all text is harmless. `raw` may be only the start of a
    message. `prefer` overrides the choice between a plain and an HTML version. Only with `keys`
    is anything verified or decrypted; reading then waits for GnuPG, and must not be stored.
    """

    def __init__(self, raw: bytes, prefer: Version | None = None, keys: Keys | None = None) -> None:
        self.raw, self._prefer, self._keys = raw, prefer, keys

    @lazy
    def head(self) -> Part:
        return read_head(self.raw)

    def header(self, name: str) -> str:
        """The first header of that name as one decoded line; empty if there is none."""
        return self.head.header(name.lower())

    def addresses(self, name: str) -> tuple[Address, ...]:
        """Without placeholders such as "undisclosed-recipients", which no reply could reach."""
        people = self.head.addresses(name.lower())
        return people and tuple([person for person in people if "@" in person.address])

    @lazy
    def subject(self) -> str:
        """The one inside the encryption, if that was opened and holds one."""
        hidden = self._keys and not self.security.wrapped and self._content.unwrapper.subject
        return hidden or self.head.header("subject")

    @lazy
    def sender(self) -> Address:
        named = self.head.addresses("from") or self.head.addresses("sender")
        return named[0] if named else Address("", "")

    @property
    def all_headers(self) -> str:
        """Every header in order, decoded, one to a line."""
        head = self.head
        return "\n".join(f"{name}: {phrase(head.unicode(value))}" for name, value in head.fields)

    @lazy
    def _content(self) -> Content:
        return read_content(self.head, self._prefer, self._keys)

    @property
    def encrypted(self) -> bool:
        return self._content.unwrapper.encrypted_with is not None

    @property
    def signed(self) -> bool:
        """Whether it carries a signature, good or not."""
        return self._content.unwrapper.signed

    @lazy
    def security(self) -> Security:
        return security_of(self.head, self._content)

    def clear_copy(self) -> bytes:
        """The message as if it had never been encrypted, for code that takes bytes."""
        if not self.security.decrypted:
            return self.raw
        return clear_copy(self.head, self._content.unwrapper.opened, self.subject)

    def quotable(self) -> "Opened":
        """Itself, or else its unopened form if what was decrypted stands among other text."""
        return Opened(self.raw, self._prefer) if self.security.wrapped else self

    @lazy
    def invitation(self) -> Invitation | None:
        calendar = self._content.calendar
        return read_invitation(calendar) if calendar else None

    @lazy
    def attachments(self) -> tuple["AttachedFile", ...]:
        return tuple(AttachedFile(file, self._content) for file in self._content.files)

    def attachment(self, index: int) -> "AttachedFile":
        """Counted from 0."""
        if not 0 <= index < len(self.attachments):
            files = counted(len(self.attachments), "file")
            raise NotFound(f"There is no such attachment; the message has {files}.")
        return self.attachments[index]

    @lazy
    def _pieces(self) -> list[Piece]:
        """The body, and after it an event's description, unless the body repeats that."""
        body = [self._marked(piece) for piece in self._content.body]
        if self.invitation and (description := self.invitation.description):
            missing, wanted = missing_words(" ".join(p.words for p in body), description.words)
            if missing > wanted / 3:
                calendar = self._content.calendar
                description.cover = calendar.cover if calendar else description.cover
                return [*body, self._marked(description)]
        return body

    def _marked(self, piece: Piece) -> Piece:
        if self._keys is None or isinstance(piece, Remark):
            return piece
        label = self.security.lacks(piece.cover)
        return Unprotected(label, piece=piece) if label else piece

    @lazy
    def words(self) -> str:
        """The body without layout, for the index. It is far cheaper than `text`."""
        return "\n\n".join(piece.words for piece in self._pieces)

    @lazy
    def own_words(self) -> str:
        """`words` without quoted history, signatures and list footers."""
        return quotes.joined(self.words, self._segments(self.words), "own")

    @lazy
    def text(self) -> str:
        """The body as text that leaves the program. A link is its words."""
        return "\n\n".join(filter(None, (piece.text() for piece in self._pieces)))

    @property
    def text_with_links(self) -> str:
        """`text`, with each link's target after its words, for a forward or a draft."""
        return "\n\n".join(filter(None, (piece.text(link_targets=True) for piece in self._pieces)))

    @property
    def text_without_quotes(self) -> str:
        """`text` without what the thread's earlier messages already say."""
        return quotes.joined(self.text, self._segments(self.text), "own", "signature")

    def text_new_since(self, parent: "Opened | None") -> str:
        """`text_without_quotes`, or all of `text` if the parent shows answers in its quotation."""
        if parent and quotes.has_answers_inside(self.text, parent.text):
            return self.text
        return self.text_without_quotes

    def _segments(self, text: str) -> list[quotes.Segment]:
        return quotes.segments(text, self.subject, self.sender.name)

    @lazy
    def document(self) -> Document:
        """The body as blocks, with the attached pictures after it."""
        content, pictures = self._content, Pictures(self._content)
        blocks: list[Block] = []
        links: list[Link] = []
        for piece in self._pieces:
            more_blocks, more_links = piece.blocks(pictures.find)
            blocks += more_blocks
            links += more_links
        if not blocks and any("<img" in piece.source.lower() for piece in self._pieces):
            blocks.append(Note(_ONLY_REMOTE))
        is_reply = self.head.has("in-reply-to") or self.head.has("references")
        return Document(
            blocks=(
                *folded(tuple(blocks), self.subject, self.sender.name, is_reply=is_reply),
                *pictures.not_yet_found(),
            ),
            links=distinct_links(links),
            version="html" if content.has_html and content.other_version != "html" else "plain",
            other_version=content.other_version,
        )

    @property
    def links(self) -> tuple[Link, ...]:
        return self.document.links

    @property
    def html(self) -> str | None:
        """The HTML version for the body of a forward, or None if the message has none.

        It is sanitised: hidden text and remote pictures are out, and `cid:` addresses stay.
        """
        content = read_content(read_head(self.raw), "html", self._keys)
        if not content.has_html:
            return None
        return "".join(piece.markup(_if_inside_the_message) for piece in content.body)

    def page(self) -> str:
        """A page for the browser, with the pictures that came inside the message."""
        from mailflare_services.mime.html.page import web_page

        opened = Opened(self.raw, "html", self._keys)
        pictures = Pictures(opened._content)
        body = "".join(piece.markup(pictures.data_url) for piece in opened._pieces)
        return web_page(self.subject, body)


@dataclass(frozen=True)
class AttachedFile:
    _file: File
    _content: Content

    @property
    def filename(self) -> str:
        return self._file.name

    @property
    def content_type(self) -> str:
        return self._file.part.content_type

    @property
    def charset(self) -> str:
        return charset_label(self._file.part.parameters.get("charset", ""))

    @property
    def content_id(self) -> str:
        """Without angle brackets; empty if it has none."""
        return content_id(self._file)

    @property
    def unpacked(self) -> bool:
        """Whether it came out of winmail.dat or the body's text, and is no MIME part."""
        return self._file.unpacked

    @lazy
    def size(self) -> int:
        return self._file.part.size()

    @property
    def inline(self) -> bool:
        """Whether it is a small picture in the body, such as a logo, and no file to speak of."""
        return is_decoration(self._file, self._content, self.size)

    @property
    def is_picture(self) -> bool:
        return is_picture(self._file)

    @property
    def _is_html(self) -> bool:
        return self.content_type == "text/html" or self.filename.lower().endswith((".html", ".htm"))

    def html_document(self) -> Document | None:
        """None for a file that is not HTML."""
        if not self._is_html:
            return None
        blocks, links = Html(self._file.part.text()[0]).blocks(lambda _: None)
        return Document(blocks, distinct_links(links), "html")

    def data(self) -> bytes:
        return self._file.part.data()

    def message(self) -> Opened | None:
        """The mail in an .eml, an Outlook .msg or a winmail.dat; None for any other file."""
        kind, name = self.content_type, self.filename.lower()
        if kind in MESSAGE_TYPES or name.endswith(".eml"):
            return Opened(self.data())
        from mailflare_services.mime.read import outlook

        try:
            if kind.endswith("ms-tnef") or name == "winmail.dat":
                return Opened(outlook.winmail_as_mime(self.data()))
            named_msg = kind == "application/vnd.ms-outlook" or name.endswith(".msg")
            if named_msg and (data := self.data()).startswith(_OLE_SIGNATURE):
                return Opened(outlook.msg_as_mime(data))
        except Unreadable as error:
            return Opened(f"\n[This file is not shown because {error}.]".encode())
        return None

    def text(self) -> str | None:
        """None for a file that is neither text, HTML nor mail."""
        kind, name = self.content_type, self.filename.lower()
        if message := self.message():
            heading = heading_of(message.head, message._content.files)
            return f"{heading}\n\n{message.text}".strip("\n")
        if self._is_html:
            return Html(self._file.part.text()[0]).text()
        is_text = kind.startswith(("text/", "message/")) or kind.endswith(_TEXT_TYPE_ENDINGS)
        if (is_text or name.endswith(_TEXT_EXTENSIONS)) and not kind.endswith("/rtf"):
            return Piece(self._file.part.text()[0]).text()
        return None


def _if_inside_the_message(source: str) -> str | None:
    return source if source.lower().startswith(("cid:", "data:image/")) else None
