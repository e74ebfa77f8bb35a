"""The checks of `mailflare doctor`. They change no mail and no setting."""

import asyncio
import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mailflare_services.accounts import renaming, secrets
from mailflare_services.address_book import lookup
from mailflare_services.agenda import events, saving
from mailflare_services.assistant import providers
from mailflare_services.assistant.auto_draft.eligibility import sharing_objection
from mailflare_services.assistant.providers import endpoint
from mailflare_services.config import extras
from mailflare_services.config.settings import Account, Settings
from mailflare_services.home import Home
from mailflare_services.model.errors import MailflareError, StoreDamaged, StoreError
from mailflare_services.model.text import counted, readable_size
from mailflare_services.sending import outbox
from mailflare_services.store import accounts, emails, schema, state
from mailflare_services.store.database import Database, explained
from mailflare_tui.runtime.logins import try_logins

LOW_DISK = 200_000_000


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "FAIL"]
    subject: str
    text: str


def check_configuration(home: Home, settings: Settings) -> Iterator[Finding]:
    if not settings.accounts:
        text = f"{home.config} names no account; run `mailflare` to add one."
        yield Finding("FAIL", "configuration", text)
        return
    yield Finding(
        "ok", "configuration", f"{home.config}, {counted(len(settings.accounts), 'account')}"
    )
    if home.config.stat().st_mode & 0o002:
        text = f"Anyone can change it, and so run commands as you; run `chmod 600 {home.config}`."
        yield Finding("note", "configuration", text)
    for problem in _interface_problems(settings):
        yield Finding("note", "configuration", problem)


def _interface_problems(settings: Settings) -> list[str]:
    """Only Textual knows key names and themes, so it is loaded if the file sets any."""
    if not (settings.keys or settings.macros) and "theme" not in settings.ui.model_fields_set:
        return []
    from mailflare_tui.features import registry
    from mailflare_tui.shell import keys, themes

    _, fault = themes.choose(settings.ui.theme)
    keymap = keys.Keymap(registry(), settings.keys, settings.macros, settings.ui.key_preset)
    return [*keymap.problems, *keymap.displaced, *([fault] if fault else [])]


def check_account(account: Account) -> Iterator[Finding]:
    try:
        credential = secrets.credential(account)
    except MailflareError as error:
        yield Finding("FAIL", f"{account.key}: secret", str(error))
        yield Finding("note", f"{account.key}: servers", "Not tried, since that needs the secret.")
        return
    source = "password_command" if account.password_command else "the keyring"
    text = "Signed in with OAuth" if account.oauth else f"A password from {source}"
    yield Finding("ok", f"{account.key}: secret", text)
    for kind, result in asyncio.run(try_logins(account, credential)).items():
        subject, server = f"{account.key}: {kind.upper()}", account.server(kind)
        if result.error:
            yield Finding("FAIL", subject, str(result.error))
        elif result.logged_in:
            yield Finding("ok", subject, f"Logged in to {server.label}")
        else:
            yield Finding("ok", subject, f"{server.host}:{server.port} takes mail without a login")


def check_own_files(settings: Settings) -> Iterator[Finding]:
    """The address book and the calendar, where they are set."""
    if settings.contacts.folder or settings.contacts.query_command:
        problems = lookup.find(settings.contacts, "mailflare", [], 1).problems
        yield from (Finding("FAIL", "contacts", problem) for problem in problems)
        if not problems:
            yield Finding("ok", "contacts", "The address book can be read")
    if settings.calendar.folder:
        calendar = events.read(settings)
        yield from (Finding("FAIL", "calendar", problem) for problem in calendar.problems)
        try:
            folder = saving.target_folder(settings)
        except MailflareError as error:
            yield Finding("note", "calendar", f"Invitations cannot be entered. {error}")
        else:
            files = counted(len(calendar.files), "file")
            yield Finding("ok", "calendar", f"{files}; invitations are entered in {folder}")


def check_store(path: Path, settings: Settings | None = None) -> Iterator[Finding]:
    try:
        if not path.exists():
            yield Finding("ok", "store", f"{path} will be made at the first start")
            return
        with explained(path):
            if schema.format_of(path) < schema.FORMAT:
                yield Finding("note", "store", f"{path} will be upgraded at the next start.")
                return
        yield from _inspect_store(path, settings)
    except StoreError as error:
        yield Finding("FAIL", "store", str(error))
    except OSError as error:
        yield Finding("FAIL", "store", f"{path}: {error.strerror}; check its permissions.")


def _inspect_store(path: Path, settings: Settings | None) -> Iterator[Finding]:
    with closing(Database(path)) as db, db.read() as tx:
        if not schema.is_sound(tx):
            raise StoreDamaged(path)
        messages = counted(emails.stored_count(tx), "message")
        paused, problems = state.is_paused(tx), outbox.counts(tx).problems
        stranded = []
        if settings:
            renamed = renaming.pending(tx, settings.accounts)
            stranded = outbox.stranded(tx, {*settings.accounts, *renamed})
        troubled = [s for s in accounts.statuses(tx) if s.detail and s.state != "syncing"]
    yield Finding("ok", "store", f"{path}, {messages}, {readable_size(path.stat().st_size)}")
    if path.stat().st_mode & 0o077:
        yield Finding("note", "store", f"Other users may read your mail; run `chmod 600 {path}`.")
    if (free := shutil.disk_usage(path).free) < LOW_DISK:
        yield Finding("note", "store", f"Its disk has {readable_size(free)} left; free some space.")
    for sentence in stranded:
        yield Finding("FAIL", "outbox", sentence)
    for status in troubled:
        yield Finding("note", f"{status.account}: sync", f"At the last sync: {status.detail}")
    if paused:
        text = "Changes, jobs and clients are paused since a restore; resume them in the app."
        yield Finding("note", "store", text)
    if problems:
        text = f"{counted(problems, 'message')} did not go out as approved; press O in the app."
        yield Finding("note", "outbox", text)


def check_skipped_folders(account: Account) -> Iterator[Finding]:
    """Call this once the login has worked."""
    from mailflare_services.sync import skipped_folders

    subject = f"{account.key}: folders"
    try:
        for name in skipped_folders.unmatched(account):
            text = f"skip_folders names “{name}”, and the server has no such folder."
            yield Finding("note", subject, text)
    except MailflareError as error:
        yield Finding("FAIL", subject, str(error))


def check_extras(settings: Settings) -> Iterator[Finding]:
    """`check_model` fails for a model that lacks its extra, so that counts as one problem."""
    for extra in extras.ALL:
        if extra.is_installed():
            yield Finding("ok", "extras", f"`{extra.name}` is installed")
        elif extra is extras.MEANING and settings.search.meaning:
            yield Finding("FAIL", "extras", extra.advice())
        else:
            text = f"`{extra.name}` is not installed. {extra.feature} would need it."
            yield Finding("ok", "extras", text)


def check_model(settings: Settings) -> Iterator[Finding]:
    drafting = [account for account in settings.accounts.values() if account.auto_draft.enabled]
    model = settings.assistant
    how = "press M" if settings.has_usual_keys else "choose one"
    if model is None:
        yield Finding("ok", "model", f"None, so the assistant is off; {how} in the app")
    else:
        try:
            yield Finding("ok", "model", providers.check_model(model))
        except MailflareError as error:
            yield Finding("FAIL", "model", str(error))
    for account in drafting:
        subject = f"{account.key}: drafts"
        if model is None:
            yield Finding("note", subject, f"Automatic drafts need a model; {how} in the app.")
        elif endpoint.plainly_remote(model) and (refusal := sharing_objection(account, model)):
            yield Finding("note", subject, refusal.reason)
