"""What config.toml holds.

A validator's message finishes a sentence that starts with the key, and never quotes the value.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from mailflare_services.config.assistant_settings import AssistantSettings
from mailflare_services.config.auto_draft_settings import AutoDraftSettings
from mailflare_services.config.compose_settings import ComposeSettings
from mailflare_services.config.hosts import is_host, is_loopback
from mailflare_services.config.interface_settings import InterfaceSettings
from mailflare_services.config.people_settings import CalendarSettings, ContactsSettings
from mailflare_services.config.search_settings import SearchSettings
from mailflare_services.config.section import ConfigPath, Section, plain_key, with_plain_keys

Kind = Literal["imap", "smtp"]
Security = Literal["tls", "starttls", "none"]

Colour = Literal["blue", "green", "magenta", "yellow", "cyan", "red"]
COLOURS: tuple[Colour, ...] = get_args(Colour)

KINDS: tuple[Kind, ...] = ("imap", "smtp")
PORTS: dict[Kind, dict[str, int]] = {
    "imap": {"tls": 993, "starttls": 143, "none": 143},
    "smtp": {"tls": 465, "starttls": 587, "none": 25},
}

_ADDRESS = re.compile(r'[^\s\x00-\x1f\x7f-\x9f@<>,;"]+@[^\s\x00-\x1f\x7f-\x9f@<>,;"/\\?#]+')


def is_address(text: str) -> bool:
    return len(text) <= 320 and bool(_ADDRESS.fullmatch(text))


def _composed(text: str) -> str:
    """Text pasted on macOS can hold "ö" as two characters, which a server takes for another."""
    return unicodedata.normalize("NFC", text)


def _address(text: str) -> str:
    if not is_address(text := _composed(text.strip())):
        raise ValueError("must be one bare address, such as me@example.com")
    return text


def _security(value: Any) -> Any:
    word = str(value).strip().lower()
    return "tls" if word in ("ssl", "ssl/tls", "tls/ssl") else word


def _mailbox(text: str) -> str:
    named = re.fullmatch(r"[^<>]*<([^<>]*)>", text := text.strip())
    if text and not is_address(named[1] if named else text):
        raise ValueError("must be one address, such as me@example.com")
    return text


def _signature(text: str) -> str:
    path = text.strip()
    is_path = bool(re.fullmatch(r"~/\S+", path))
    with suppress(OSError, RuntimeError):
        is_path |= path.startswith(("~/", "/")) and Path(path).expanduser().is_file()
    if is_path:
        raise ValueError(
            "is the path of a file, which would be sent as it is; use `signature_file`"
        )
    return text


BareAddress = Annotated[str, AfterValidator(_address)]
Mailbox = Annotated[str, AfterValidator(_mailbox)]
Signature = Annotated[str, AfterValidator(_signature)]


class Server(Section):
    host: str
    security: Security = "tls"
    port: int = Field(ge=1, le=65535)
    username: str
    ca_file: ConfigPath | None = None

    _spell_security = field_validator("security", mode="before")(_security)

    @property
    def label(self) -> str:
        security = "no TLS" if self.security == "none" else self.security.upper()
        return f"{self.host}:{self.port} ({security}) as {self.username}"

    @property
    def mailbox(self) -> str:
        """Names the login at the host. Tunnels on this computer differ only by their port."""
        port = f":{self.port}" if is_loopback(self.host) else ""
        return f"{self.username}@{self.host}{port}".casefold()

    @field_validator("host")
    @classmethod
    def _only_a_host(cls, host: str) -> str:
        if not is_host(host := host.strip().lower()):
            raise ValueError("must be a bare name such as mail.example.com; the port is `port`")
        return host

    @field_validator("security")
    @classmethod
    def _never_in_the_clear(cls, security: Security, info: ValidationInfo) -> Security:
        if security == "none" and "host" in info.data and not is_loopback(info.data["host"]):
            raise ValueError(
                'may be "none" only for this computer (localhost), since the password would'
                ' cross a network in the clear; use "tls" or "starttls"'
            )
        return security

    @field_validator("username")
    @classmethod
    def _one_line(cls, username: str) -> str:
        if not (username := username.strip()) or not username.isprintable():
            raise ValueError("must be one line of text; leave it out to log in as the address")
        return username


class SmtpServer(Server):
    password_command: str | None = Field(default=None, repr=False)
    """Prints the server's own secret, which a relay of another provider needs."""


class OAuth(Section):
    provider: Literal["google", "microsoft"]
    client_id: str = Field(min_length=1)
    client_secret: str = Field(default="", repr=False)
    """Google gives desktop programs one, and does not treat it as confidential."""
    tenant: str = Field(default="common", pattern=r"^[\w.-]+$")
    token_file: ConfigPath | None = None
    """Where the sign-in is kept on a machine that has no keyring."""


class Identity(Section):
    """An address to write from. What it leaves unset comes from the account."""

    name: str | None = None
    signature: Signature | None = None
    signature_file: ConfigPath | None = None
    reply_to: Mailbox | None = None
    bcc: tuple[Mailbox, ...] | None = None

    @field_validator("bcc", mode="before")
    @classmethod
    def _one_or_more(cls, addresses: Any) -> Any:
        return [addresses] if isinstance(addresses, str) else addresses


class Account(Section):
    key: str
    """The NAME of [accounts.NAME], by which the store and the tools know the account."""
    address: BareAddress
    name: str = ""
    label: str = Field(default="", max_length=40)
    """The screen shows it in place of the key."""
    color: Colour | None = None
    aliases: tuple[BareAddress, ...] = ()
    catch_all: tuple[str, ...] = ()
    signature: Signature = ""
    signature_file: ConfigPath | None = None
    signatures: dict[str, Signature] = Field(default_factory=dict)
    reply_to: Mailbox = ""
    bcc: tuple[Mailbox, ...] = ()
    identities: dict[str, Identity] = Field(default_factory=dict)
    password_command: str | None = Field(default=None, repr=False)
    skip_folders: tuple[str, ...] = ()
    organize: Literal["review", "apply"] = "review"
    instructions: str = ""
    ask_before_sharing: bool = True
    sign: bool = False
    encrypt: bool = False
    crypto: Literal["openpgp", "smime"] = "openpgp"
    share_decrypted: bool = False
    imap: Server
    smtp: SmtpServer
    oauth: OAuth | None = None
    auto_draft: AutoDraftSettings = Field(default_factory=AutoDraftSettings.model_construct)

    @model_validator(mode="before")
    @classmethod
    def _server_defaults(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        table = with_plain_keys(data)
        if colour := table.pop("colour", None) or table.get("color"):
            table["color"] = str(colour).strip().lower()
        for kind in KINDS:
            if isinstance(table.get(kind), dict):
                given = {plain_key(key): value for key, value in table[kind].items()}
                # A wrong security or address is reported where it stands, not here.
                defaults = {
                    "port": PORTS[kind].get(_security(given.get("security", "tls")), 1),
                    "username": table.get("address", "?"),
                }
                table[kind] = table[kind] | {k: v for k, v in defaults.items() if k not in given}
        return table

    @field_validator("key")
    @classmethod
    def _usable_name(cls, key: str) -> str:
        # It goes into file names and into comma-separated options.
        if not re.fullmatch(r"\w[\w .@+-]{0,79}", key):
            raise ValueError("needs a name of at most 80 letters, digits, dashes or dots")
        return key

    @field_validator("aliases", mode="before")
    @classmethod
    def _separate(cls, aliases: Any) -> Any:
        if isinstance(aliases, list) and all(isinstance(entry, str) for entry in aliases):
            return [part for entry in aliases for part in re.split("[,;]", entry) if part.strip()]
        return aliases

    @field_validator("skip_folders", mode="before")
    @classmethod
    def _one_or_more(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @field_validator("skip_folders")
    @classmethod
    def _not_the_inbox(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(filter(None, (name.strip().rstrip("/") for name in names)))
        if any(name.upper() == "INBOX" for name in names):
            raise ValueError("cannot hold the inbox, which is always synced")
        return names

    @field_validator("identities", mode="before")
    @classmethod
    def _by_address(cls, identities: Any) -> Any:
        if isinstance(identities, dict) and not all(map(is_address, identities)):
            raise ValueError('are named by address in quotes, as in identities."me@example.com"')
        return identities

    @field_validator("catch_all")
    @classmethod
    def _domains(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        domains = tuple(entry.strip().lstrip("*@").casefold() for entry in entries)
        if not all(is_address(f"me@{domain}") for domain in domains):
            raise ValueError("must name domains, such as example.com")
        return domains

    @property
    def addresses(self) -> tuple[str, ...]:
        """All that the account is known to write from, its own first."""
        return tuple(dict.fromkeys((self.address, *self.aliases, *self.identities)))

    def owns(self, address: str) -> bool:
        address = address.casefold()
        is_caught = "@" in address and address.rpartition("@")[2] in self.catch_all
        return is_caught or address in (own.casefold() for own in self.addresses)

    def server(self, kind: Kind) -> Server:
        return self.imap if kind == "imap" else self.smtp


class Sending(Section):
    undo_seconds: int = Field(default=10, ge=0, le=3600)
    markdown: bool = False


class Mcp(Section):
    http: bool = False
    port: int = Field(default=8765, ge=1, le=65535)


class Settings(Section):
    """A table that is left out is made by `model_construct`, which needs no validator built."""

    accounts: dict[str, Account] = Field(default_factory=dict)
    assistant: AssistantSettings | None = None
    search: SearchSettings = Field(default_factory=SearchSettings.model_construct)
    compose: ComposeSettings = Field(default_factory=ComposeSettings.model_construct)
    contacts: ContactsSettings = Field(default_factory=ContactsSettings.model_construct)
    calendar: CalendarSettings = Field(default_factory=CalendarSettings.model_construct)
    sending: Sending = Field(default_factory=Sending.model_construct)
    mcp: Mcp = Field(default_factory=Mcp.model_construct)
    ui: InterfaceSettings = Field(default_factory=InterfaceSettings.model_construct)
    keys: dict[str, str] = Field(default_factory=dict)
    macros: dict[str, list[str]] = Field(default_factory=dict)

    @property
    def has_usual_keys(self) -> bool:
        """Only the app works out the keys in effect, so others name a key only while this holds."""
        return self.ui.key_preset == "mailflare" and not (self.keys or self.macros)

    def label_of(self, account: str) -> str:
        """An account of imported mail has no settings, and goes by its name."""
        return (account in self.accounts and self.accounts[account].label.strip()) or account

    def colour_of(self, account: str) -> Colour:
        """Accounts without a colour take, in turn, those that no other has."""
        chosen = {key: own.color for key, own in self.accounts.items() if own.color}
        free = [colour for colour in COLOURS if colour not in chosen.values()] or list(COLOURS)
        others = [key for key in (*self.accounts, account) if key not in chosen]
        return chosen.get(account) or free[others.index(account) % len(free)]

    @field_validator("accounts", mode="before")
    @classmethod
    def _named(cls, accounts: Any) -> Any:
        if not isinstance(accounts, dict):
            return accounts
        named = dict(accounts)
        for key, table in accounts.items():
            if isinstance(table, dict):
                if "key" in table:
                    raise ValueError("has no `key`: an account is named by its [accounts.NAME]")
                named[key] = {**table, "key": key}
        return named

    @field_validator("macros", mode="before")
    @classmethod
    def _one_or_more_commands(cls, macros: Any) -> Any:
        if not isinstance(macros, dict):
            return macros
        return {key: [lines] if isinstance(lines, str) else lines for key, lines in macros.items()}

    @field_validator("keys", mode="before")
    @classmethod
    def _by_binding_id(cls, keys: Any) -> Any:
        return dict(_flattened(keys)) if isinstance(keys, dict) else keys


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `thread.archive = "a"` as a table within a table."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, ",".join(map(str, value)) if isinstance(value, list) else value
