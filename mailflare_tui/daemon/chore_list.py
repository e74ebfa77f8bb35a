"""What the sync process does besides syncing. Add a chore here.

Each is called with the workspace on a thread of its own: once after the sync or, under `--watch`,
every second while the store changes and twice a minute while it does not.
"""

from collections.abc import Callable

from mailflare_tui.daemon import (
    auto_draft,
    calendar_answers,
    indexer,
    muted_mail,
    organizing,
    retention,
    waking,
)
from mailflare_tui.runtime.notifications import announce_reviews
from mailflare_tui.runtime.workspace import Workspace

Chore = Callable[[Workspace], None]

CHORES: list[Chore] = [
    auto_draft.run_jobs,
    calendar_answers.enter,
    organizing.run_flows_and_purges,
    organizing.screen_senders,
    muted_mail.archive,
    retention.prune,
    waking.wake,
    announce_reviews,
]

WATCH_CHORES: list[Chore] = [indexer.Indexer().keep_current]
"""These can take long, so a sync that runs once leaves them out."""
