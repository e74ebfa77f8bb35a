"""Works out from an event's invitations, updates and cancellations when it is on a day."""

from collections.abc import Sequence
from copy import copy
from datetime import date, timedelta
from typing import Any

from mailflare_services.agenda.events import Occurrence, expand, local, series_of
from mailflare_services.mime.read.invitation import Invitation, is_cancelled, sequence_of

_VERSION = "X-MAILFLARE-VERSION"


def version_of(occurrence: Occurrence) -> int:
    """The place of the invitation that describes it, among those given to `on_day`."""
    return int(occurrence.event[_VERSION])


def is_answered_by(occurrence: Occurrence, answer: Invitation) -> bool:
    """An answer is to the whole series, or to one of its dates."""
    return _recurrence_id(answer.event) in (None, _recurrence_id(occurrence.event))


def on_day(versions: Sequence[Invitation], day: date) -> list[Occurrence]:
    """The versions share a UID, and come oldest first. One that cannot be read has no dates."""
    try:
        return _on_day(versions, day)
    except Exception:  # The libraries raise many kinds for what strangers write.
        return []


def _on_day(versions: Sequence[Invitation], day: date) -> list[Occurrence]:
    from icalendar import Calendar

    latest = _latest(versions)
    cancelled = {id for id, event in latest.items() if is_cancelled(event)}
    if None in cancelled:
        return []
    merged = Calendar()
    for id, event in latest.items():
        if id not in cancelled and "DTSTART" in event:
            merged.add_component(event)
    midnights = (local(day + timedelta(days=number)) for number in (0, 1))
    found = expand(series_of(merged, own=False), *midnights)
    return [entry for entry in found if _recurrence_id(entry.event) not in cancelled]


def _latest(versions: Sequence[Invitation]) -> dict[date | None, Any]:
    """The series under None, and each date that was changed under its original start."""
    latest: dict[date | None, Any] = {}
    for place, invitation in enumerate(versions):
        for component in invitation.events:
            id, event = _recurrence_id(component), copy(component)
            event[_VERSION] = str(place)
            if invitation.method == "CANCEL":
                event["STATUS"] = "CANCELLED"
            if id not in latest or sequence_of(event) >= sequence_of(latest[id]):
                latest[id] = event
    return latest


def _recurrence_id(event: Any) -> date | None:
    return event["RECURRENCE-ID"].dt if "RECURRENCE-ID" in event else None
