"""What the sidebar and the top line list: folders by account, then each feature's entries."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from mailflare_services.model.folder_labels import folder_label
from mailflare_services.model.mail import Folder, Role, SyncStatus
from mailflare_services.model.sidebar import SidebarEntry
from mailflare_services.store import folders
from mailflare_services.store.database import Tx
from mailflare_tui.features.mailbox import views
from mailflare_tui.features.mailbox.sidebar_layout import GAP, Aspect, Layout, ancestry
from mailflare_tui.features.mailbox.state import MailboxState
from mailflare_tui.shell.host import Host
from mailflare_widgets.folder_list import FolderList, FolderTabs
from mailflare_widgets.ink import Span, printable_line

_SEARCHES = {"Starred": "is:starred -in:trash -in:junk", "Unread": "is:unread -in:trash -in:junk"}


class Sidebar:
    def __init__(
        self, app: Host, state: MailboxState, show: Callable[[views.View], Awaitable[None]]
    ) -> None:
        self._app, self._state, self._show = app, state, show
        self.widget = FolderList()
        self.tabs = FolderTabs()
        self.entries = app.store.read_off_loop(lambda tx: self._folder_entries(tx, {}))
        """Every entry, the hidden and folded ones too."""
        self.layout = app.store.read_off_loop(Layout.load)
        self._drawn: object = None

    async def reload(self) -> None:
        self.entries = await self._app.store.read(self._all_entries)

    async def is_stale(self) -> bool:
        return _looks(await self._app.store.read(self._all_entries)) != _looks(self.entries)

    async def toggle(self, aspect: Aspect, identity: str) -> bool:
        """Returns whether the entry is folded, pinned or hidden afterwards."""
        self.layout = self.layout.toggled(aspect, identity)
        self.draw()
        if self.widget.has_focus:
            self.widget.go_to(identity)
        self._app.background(self._app.store.write(self.layout.save))
        return identity in getattr(self.layout, aspect)

    def places(self) -> list[tuple[str, SidebarEntry]]:
        """Each entry that can be opened, with its whole path."""
        return [
            ("/".join(part.label for part in (*reversed(line), entry) if part.open), entry)
            for entry, line in zip(self.entries, ancestry(self.entries), strict=True)
            if entry.open
        ]

    @property
    def arranged(self) -> list[SidebarEntry]:
        return self.layout.arrange(self.entries, self._label_with_account)

    def _label_with_account(self, entry: SidebarEntry) -> str:
        if entry.account and len(self._state.accounts) > 1:
            return f"{entry.label} · {self._app.workspace.settings.label_of(entry.account)}"
        return entry.label

    @property
    def current(self) -> str:
        """The identity of the entry in view. A set of mail goes by its title, whatever its key."""
        view = self._state.view
        named = (e.identity for e in self.entries if e.label == view.title and not e.account)
        return next(named, view.key) if view.ids else view.key

    def _all_entries(self, tx: Tx) -> list[SidebarEntry]:
        hooks = self._app.keymap.registry.hooks(lambda feature: feature.sidebar)
        extra = [entry for hook in hooks for entry in hook(self._app, tx)]
        from mailflare_services.drafts import revisions

        folder_entries = self._folder_entries(tx, revisions.open_counts(tx))
        searches = self._searches()
        if len(self._state.accounts) > 1:
            folder_entries[2:2] = searches
        else:
            extra[:0] = searches
        return [*folder_entries, *([GAP] if extra else []), *extra]

    def _searches(self) -> list[SidebarEntry]:
        accounts = self._state.accounts
        found = [views.of_search(accounts, query, name=name) for name, query in _SEARCHES.items()]
        # The key differs from that of a saved search of the same name.
        found = [replace(view, key=f"search::{view.title}") for view in found if accounts]
        return [SidebarEntry(view.title, 0, partial(self._show, view), view.key) for view in found]

    def _folder_entries(self, tx: Tx, drafts: dict[str, int]) -> list[SidebarEntry]:
        accounts = self._state.accounts
        found = {status.account: folders.of_account(tx, status.account) for status in accounts}
        entries = [SidebarEntry("Mailflare")]
        if len(accounts) > 1:
            view = views.of_inboxes(accounts)
            unread = sum(f.unread for own in found.values() for f in own if f.role == Role.INBOX)
            entries += [SidebarEntry(view.title, unread, partial(self._show, view), view.key)]
        for status in accounts:
            if len(accounts) > 1:
                name, settings = status.account, self._app.workspace.settings
                heading = SidebarEntry(settings.label_of(name), key=f"account:{name}", account=name)
                entries += [GAP, replace(heading, colour=settings.colour_of(name))]
            entries += self._of_account(
                status, found[status.account], drafts.get(status.account, 0)
            )
        return entries

    def _of_account(
        self, account: SyncStatus, found: list[Folder], drafts: int
    ) -> list[SidebarEntry]:
        entries: list[SidebarEntry] = []
        depths: dict[str, int] = {}
        for folder in sorted(
            (folder for folder in found if folder.selectable),
            key=lambda f: [] if f.role else folder_label(f).casefold().split("/"),
        ):
            view = views.of_folder(folder)
            parent, _, leaf = view.title.rpartition("/")
            depth = depths[view.title] = depths.get(parent, -1) + 1
            opens = partial(self._show, view)
            label = leaf if depth else view.title
            if folder.role != Role.DRAFTS or account.local:
                entries += [
                    SidebarEntry(label, folder.unread, opens, view.key, depth, folder.account)
                ]
        if not account.local:
            # Drafts begun here are listed before the server has them, or even has the folder.
            listed = partial(self._app.run_command, "drafts.open")
            key = f"drafts:{account.account}"
            entries.insert(1, SidebarEntry("Drafts", drafts, listed, key, account=account.account))
        return entries

    def draw(self) -> None:
        view, docked = self._state.view, self.widget.display
        unread = sum(folder.unread for folder in self._state.folders)
        if view.part:
            unread = sum(entry.count for entry in self.entries if entry.key == view.key)
        if (drawn := (view, docked, unread, _looks(self.entries), self.layout)) == self._drawn:
            return
        self._drawn = drawn
        self.widget.show(self.layout.fold(self.arranged), self.current)
        has_tabs = view.is_place and view.is_plain and not docked
        self.tabs.show(self._tabs(view) if has_tabs else [], view.key)
        title: list[Span] = [(printable_line(view.title), "primary bold")]
        title += (
            [(f"  {printable_line(view.query)}", "")]
            if view.query and view.query not in (view.title, _SEARCHES.get(view.title))
            else []
        )
        title += [(f"  {printable_line(remark)}", "secondary") for remark in view.remarks]
        title += [(f"  {unread:,} unread", "muted")] if unread else []
        shown = [
            status.address or status.account
            for status in self._state.accounts
            if status.account == view.account
        ]
        self.tabs.write(title, [(f"  {printable_line(address)}", "muted") for address in shown])

    def _tabs(self, view: views.View) -> list[SidebarEntry]:
        """One account's view has its folders as tabs; the view of all has each account's inbox."""
        tabs = []
        settings = self._app.workspace.settings
        for entry in self.layout.arrange(self.entries, lambda pinned: pinned.label):
            if entry.key.startswith("inbox:") and len(self._state.accounts) > 1:
                label, colour = settings.label_of(entry.account), settings.colour_of(entry.account)
                tabs.append(replace(entry, label=label, colour=colour))
            elif entry.open and (entry.account in ("", view.account) or self._is_pinned(entry)):
                tabs.append(entry)
        # Where not all fit, folders count for more than Starred and Unread.
        tabs.sort(key=lambda tab: tab.key.startswith("search::") and not self._is_pinned(tab))
        return tabs if any(tab.identity == view.key for tab in tabs) else []

    def _is_pinned(self, entry: SidebarEntry) -> bool:
        return entry.identity in self.layout.pinned


def _looks(entries: list[SidebarEntry]) -> list[tuple[object, ...]]:
    return [(entry.identity, entry.label, entry.count, entry.colour) for entry in entries]
