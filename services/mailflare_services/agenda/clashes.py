"""What in the person's calendar an invitation clashes with."""

from datetime import timedelta

from mailflare_services.agenda import events
from mailflare_services.agenda.events import Occurrence
from mailflare_services.config.settings import Settings
from mailflare_services.mime.read.invitation import Invitation, day_in_words
from mailflare_services.model import clock

WEEKS_OF_A_SERIES = 8
MOST_NAMED = 5


def describe(settings: Settings, invitation: Invitation) -> list[str]:
    """Lines to show below the invitation. Blocks while the calendar is read."""
    if not settings.calendar.folder or invitation.status not in ("invited", "published"):
        return []
    try:
        dates = _dates(invitation)
    except (ValueError, OverflowError) as error:
        return [f"Calendar: not compared, since {error}"]
    if not dates:
        return []
    found = events.between(settings, dates[0].start, max(date.end for date in dates))
    clashes = [
        other
        for other in events.in_order(found)
        if other.busy
        and not (other.uid and other.uid == events.uid_of(invitation.event))
        and any(other.start < date.end and date.start < other.end for date in dates)
    ]
    lines = [f"Clashes: {other.title}, {_when(other)}" for other in clashes[:MOST_NAMED]]
    if len(clashes) > MOST_NAMED:
        lines.append(f"Clashes: and {len(clashes) - MOST_NAMED} more")
    if not clashes:
        span = f" in {WEEKS_OF_A_SERIES} weeks" if invitation.repeats else ""
        doubt = ", among what could be read" if found.problems else ""
        lines.append(f"Calendar: no clash{span}{doubt}")
    return lines + [f"Calendar: {problem}" for problem in found.problems[:MOST_NAMED]]


def _dates(invitation: Invitation) -> list[Occurrence]:
    if invitation.start is None:
        raise ValueError("it has no date")
    if invitation.unknown_zone:
        raise ValueError("its time zone is unknown")
    start = events.local(invitation.start)
    if invitation.repeats:
        start = max(start, events.local(clock.utc(int(clock.now()))))
    series = events.series_of(invitation.calendar(), own=False)
    found = events.expand(series, start, start + timedelta(weeks=WEEKS_OF_A_SERIES))
    return sorted(found, key=lambda date: date.start)


def _when(other: Occurrence) -> str:
    hours = "all day" if other.all_day else f"{other.start:%H:%M} to {other.end:%H:%M}"
    return f"{day_in_words(other.start)}, {hours}"
