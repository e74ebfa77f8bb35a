"""Tells the person of new reviews, without taking the focus."""

import asyncio
from time import monotonic

from mailflare_services.model.reviews import Waiting
from mailflare_services.reviews import announcing, queue
from mailflare_services.store.database import Tx
from mailflare_tui.runtime import notifications
from mailflare_tui.shell.host import Host
from mailflare_tui.shell.tasks import Refresher
from mailflare_widgets.ink import clip

LONGEST_NEWS = 56
"""With the key, the sentence then fits a line of 80 columns."""


async def start(app: Host) -> None:
    known = await app.store.read(queue.ids)
    rung = float("-inf")

    def arrivals(tx: Tx) -> list[Waiting]:
        nonlocal known
        before, known = known, queue.ids(tx)
        if known <= before:
            return []
        return [
            item for item in queue.waiting(tx) if item.id not in before and announcing.is_news(item)
        ]

    async def tell() -> None:
        nonlocal rung
        new = await app.store.read(arrivals)
        if known:
            desktop_timer.resume()
        if not new:
            return
        key = app.keymap.label("reviews.open")
        news = clip(announcing.announcement(new).text, LONGEST_NEWS)
        app.tell(f"{news} — press {key} to review")
        if app.workspace.settings.ui.notifies and monotonic() - rung > announcing.SHORTEST_GAP:
            rung = monotonic()
            app.ui.bell()

    async def tell_desktop() -> None:
        if not (known and app.workspace.settings.ui.notifies):
            desktop_timer.pause()
        else:
            await asyncio.to_thread(notifications.announce_reviews, app.workspace)

    desktop_timer = app.ui.set_interval(
        notifications.LOOK_SECONDS, Refresher(app.background, tell_desktop).mark_stale
    )
    refresher = Refresher(app.background, tell)
    app.store_changed.subscribe(app.ui, refresher.mark_stale)
    refresher.mark_stale()
