"""The composer. It saves drafts and leads to the review; it cannot send."""

import asyncio
from dataclasses import replace
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Input

from mailflare_services.config.settings import Account
from mailflare_services.drafts import contacts, envelope, identities, protecting
from mailflare_services.drafts.editing import Editing
from mailflare_services.drafts.mail_file import Edited
from mailflare_services.mime.build.headers import is_sendable
from mailflare_services.model.drafts import DraftContent
from mailflare_services.model.errors import MailflareError
from mailflare_services.model.mail import Address
from mailflare_services.model.text import readable_size
from mailflare_tui.features.compose import attach, protection, templates
from mailflare_tui.features.compose.editor_session import EditorSession
from mailflare_tui.features.compose.form import ComposeForm
from mailflare_tui.features.compose.saving import Saver
from mailflare_tui.shell import dialogs
from mailflare_tui.shell.host import Host
from mailflare_widgets.bar import TitleBar
from mailflare_widgets.key_hints import KeyHints, key_label

WATCH_SECONDS = 0.5
AUTOSAVE_SECONDS = 1.0
"""This counts from the first unsaved keystroke, so that steady typing does not delay the save."""


def _key(key: str, action: str, word: str, title: str, *, show: bool = True) -> Binding:
    return Binding(
        key, f"do('{action}')", word, show, priority=True, id=f"compose.{action}", tooltip=title
    )


class ComposeScreen(Screen[bool]):
    """Its result says whether the person wants the draft reviewed."""

    AUTO_FOCUS = ""
    BINDINGS = [
        _key("ctrl+s", "review", "Review", "Go on to the review"),
        _key("ctrl+t", "attach", "Attach", "Attach files"),
        _key("ctrl+r", "detach", "Remove file", "Remove an attachment", show=False),
        _key("ctrl+o", "editor", "Editor", "Edit the text and headers in $EDITOR"),
        Binding("f1", "do('keys')", "More", id="compose.keys", tooltip="List the composer's keys"),
        _key("f2", "protect", "Encrypt", "Sign or encrypt"),
        _key("ctrl+g", "rewrite", "Rewrite", "Have the assistant rewrite the text"),
        _key("ctrl+l", "markdown", "Markdown", "Switch between plain text and Markdown"),
        _key("ctrl+b", "copies", "Cc, Bcc", "Show Cc and Bcc", show=False),
        _key("ctrl+f", "from", "change", "Choose the address to write from", show=False),
        _key("ctrl+n", "sender", "next", "Write from the next address", show=False),
        _key("f3", "template", "Template", "Insert a template", show=False),
        _key("ctrl+d", "discard", "Discard", "Discard the draft"),
        Binding("escape", "do('close')", "Close", id="compose.close", tooltip="Save and close"),
    ]

    def __init__(self, app: Host, editing: Editing) -> None:
        super().__init__()
        self._mailflare = app
        self._settings = app.workspace.settings
        self._editing = editing
        self._title = TitleBar()
        self._hints = KeyHints([])
        self._form = ComposeForm(app, editing.content)
        self._saver = Saver(editing, lambda: self._form.content)
        self._autosave: Timer | None = None
        self._save_fault = ""
        self._editor = EditorSession(app, editing, self._form, self._take_edited)

    @property
    def _account(self) -> Account:
        return self._settings.accounts[self._editing.account]

    def compose(self) -> ComposeResult:
        yield from (self._title, self._form, self._hints)

    def on_mount(self) -> None:
        self._show_keys()
        self.set_interval(WATCH_SECONDS, self._watch_editor_file)
        self._show_title()
        self.run_worker(self._count_contacts(), exit_on_error=False)
        if self._settings.compose.editor_first:
            self._mailflare.attempt(self._start_in_editor)

    def on_unmount(self) -> None:
        self._saver.close()
        self._editor.close()

    def on_input_changed(self) -> None:
        self._changed()

    def on_text_area_changed(self) -> None:
        self._changed()

    def on_input_submitted(self, _: Input.Submitted) -> None:
        self.focus_next()

    def action_do(self, name: str) -> None:
        self._mailflare.attempt(getattr(self, f"_do_{name}"))

    async def _count_contacts(self) -> None:
        workspace = self._mailflare.workspace
        accounts = workspace.settings.accounts.values()
        while await asyncio.to_thread(contacts.count_more, workspace.db, accounts):
            for field in self._form.people.values():
                field.look_again()

    def _changed(self) -> None:
        if self._autosave is None:
            self._autosave = self.set_timer(AUTOSAVE_SECONDS, self._start_autosave)
            self._show_title()

    def _start_autosave(self) -> None:
        self._autosave = None
        if self._saver.unsaved:
            self.run_worker(self._save_quietly(), exit_on_error=False)

    async def _save_quietly(self) -> None:
        try:
            await self._save(typing=True)
        except MailflareError as error:
            if not self._save_fault:
                self._mailflare.report(f"The draft is not saved. {error}")
            self._save_fault = "NOT SAVED"
            self._changed()

    async def _save(self, *, typing: bool = False) -> None:
        if await self._saver.save(typing=typing):
            self._mailflare.warn("The draft changed elsewhere, so yours is saved as a new one.")
        self._save_fault = ""
        self._show_title()

    def _show_title(self) -> None:
        content = self._form.content
        kind = "Reply" if content.is_reply else "Forward" if self._editing.about else "New mail"
        saved = "saved" if self._editing.draft and not self._saver.unsaved else ""
        notes = [self._save_fault or saved, "Markdown" if content.format == "markdown" else ""]
        if content.protection:
            notes.append(content.protection.describe())
        if content.html:
            notes.append("formatted" if content.keeps_formatting else "formatting lost")
        self._title.show(kind, " · ".join(filter(None, [*notes, self._account.key])))

    def _own_keys(self) -> list[tuple[str, Binding]]:
        """Each binding with the label of the key that the person has mapped it to."""
        keys = {active.binding.id: key for key, active in reversed(self.active_bindings.items())}
        own = (
            binding
            for binding in self.BINDINGS
            if isinstance(binding, Binding) and binding.id in keys
        )
        return [(key_label(keys[binding.id]), binding) for binding in own]

    def _show_keys(self) -> None:
        keys = self._own_keys()
        self._hints.show([(key, binding.description) for key, binding in keys if binding.show])
        notes = {binding.id: f"{key} {binding.description}" for key, binding in keys}
        has_choice = len(self._identities()) > 1
        self._form.annotate(
            notes.get("compose.from", "") if has_choice else "", notes.get("compose.copies", "")
        )

    async def _do_keys(self) -> None:
        keys = (pair for pair in self._own_keys() if pair[1].id != "compose.keys")
        choices = [(f"{binding.tooltip}\t{key}", binding.action) for key, binding in keys]
        if action := await dialogs.pick(self.app, "Composer", choices):
            await self.run_action(action)

    async def _do_review(self) -> None:
        content = self._form.content
        try:
            envelope.recipients(content)
        except MailflareError:
            fields = self._form.people
            bad = (
                n for n in fields if not all(is_sendable(p.address) for p in getattr(content, n))
            )
            fields[next(bad, "to")].field.focus()
            raise
        await self._save()
        self.dismiss(True)

    async def _do_close(self) -> None:
        if self._saver.unsaved or self._editing.draft:
            await self._save()
        self.dismiss(False)

    async def _do_discard(self) -> None:
        has_work = self._saver.unsaved or self._editing.draft
        if not has_work or await dialogs.confirm(self.app, "Discard", "Discard this draft?"):
            await self._saver.discard()
            self.dismiss(False)

    def _do_copies(self) -> None:
        self._form.show_copies(True)
        self._form.people["cc"].field.focus()

    def _identities(self) -> list[tuple[Account, Address]]:
        accounts = self._settings.accounts.values()
        return [(account, sender) for account in accounts for sender in identities.senders(account)]

    def _do_sender(self) -> None:
        choices = self._identities()
        keys = [(account.key, sender.address) for account, sender in choices]
        current = (self._account.key, self._form.content.sender.address)
        following = keys.index(current) + 1 if current in keys else 0
        self._write_as(*choices[following % len(choices)])

    async def _do_from(self) -> None:
        choices = [(f"{choice[1]}\t{choice[0].key}", choice) for choice in self._identities()]
        if chosen := await dialogs.pick(self.app, "Write from", choices):
            self._write_as(*chosen)

    def _write_as(self, account: Account, sender: Address) -> None:
        content = identities.switched(self._form.content, self._account, account, sender)
        if account != self._account:
            content = protecting.with_defaults_of(account, content)
        self._editing.account = account.key
        self._show(content)

    def _do_markdown(self) -> None:
        self._change(format="plain" if self._form.content.format == "markdown" else "markdown")

    async def _do_protect(self) -> None:
        if chosen := await protection.choose(self._mailflare, self._account, self._form.content):
            self._change(protection=chosen)

    async def _do_attach(self) -> None:
        attached, secret = self._form.content.attachments, self._form.content.is_confidential
        if new := await attach.ask(self._mailflare, attached, secret=secret):
            self._change(attachments=attached + new)

    async def _do_detach(self) -> None:
        attached = self._form.content.attachments
        choices = [
            (f"{attachment.filename}\t{readable_size(attachment.size)}", attachment)
            for attachment in attached
        ]
        if not choices:
            self._mailflare.tell("Nothing is attached.")
        elif gone := await dialogs.pick(self.app, "Remove an attachment", choices):
            self._change(
                attachments=tuple(attachment for attachment in attached if attachment is not gone)
            )

    async def _start_in_editor(self) -> None:
        await self.wait_for_refresh()
        # These keys are meant for the editor, and would become text of the mail here.
        if self._mailflare.drop_waiting_keys():
            self._mailflare.warn("The keys typed before the editor opened were ignored.")
        await self._do_editor()

    async def _do_editor(self) -> None:
        if self._saver.unsaved:
            await self._save(typing=True)
        self._form.body.focus()
        if await self._editor.run() and self._settings.compose.editor_first:
            await self._do_review()

    async def _take_edited(self, edited: Edited) -> None:
        self._editing.account = edited.account
        self._show(edited.content)
        await self._save(typing=True)

    async def _watch_editor_file(self) -> None:
        if self.is_active and not self._mailflare.keys_pending:
            try:
                await self._editor.take_later_save()
            except (MailflareError, OSError) as error:
                self._mailflare.report(error)

    async def _do_template(self) -> None:
        if filled := await templates.fill(self._mailflare, self._form.content):
            self._show(filled[0])
            self._form.insert(filled[1])

    async def _do_rewrite(self) -> None:
        from mailflare_tui.features.compose.rewrite import rewrite

        content = self._form.content
        await protection.check_sharing(self._mailflare, self._editing, content)
        words = identities.unsigned(content.body, self._account, content.sender)
        new = await rewrite(self._mailflare, self._account.key, content.subject, words)
        if new is not None:
            was_signed = words != content.body
            self._change(
                body=identities.signed(new, self._account, content.sender) if was_signed else new
            )

    def _change(self, **fields: Any) -> None:
        self._show(replace(self._form.content, **fields))

    def _show(self, content: DraftContent) -> None:
        if (
            content.is_confidential
            and self._editing.draft
            and not self._form.content.is_confidential
        ):
            self._mailflare.warn(
                "What was saved unencrypted is erased here, and any copy is taken out of the"
                " server's Drafts. The server may have seen it."
            )
        self._form.change(content)
        self._changed()
        self._show_title()
