"""Writes invitations, their updates and their cancellations into the calendar folder."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mailflare_services.agenda import events
from mailflare_services.config.private_files import replace_text
from mailflare_services.config.settings import Settings
from mailflare_services.mime.read import recurrence
from mailflare_services.mime.read.invitation import (
    Invitation,
    all_of,
    first_of,
    is_cancelled,
    person_of,
    sequence_of,
)
from mailflare_services.model.errors import Conflict, InvalidArgument

Change = Literal["add", "update", "cancel"]

_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+@-]{0,150}")


@dataclass(frozen=True)
class _Stored:
    path: Path
    calendars: list[Any]
    """All that the file holds."""
    calendar: Any
    events: list[Any]
    """The series and its changed dates."""


def change_for(settings: Settings, invitation: Invitation) -> Change | None:
    """What saving would do. Raises Conflict if the invitation may not change the stored event."""
    wanted = invitation.status in ("invited", "published", "cancelled")
    if not (settings.calendar.folder and wanted and events.uid_of(invitation.event)):
        return None
    cancelled = invitation.status == "cancelled"
    if not (stored := _find(settings, invitation)):
        return None if cancelled else "add"
    _require_right_to_change(stored, invitation)
    old = _counterpart(stored.events, invitation.event)
    if cancelled:
        return None if old and is_cancelled(old) else "cancel"
    pairs = [(_counterpart(stored.events, new), new) for new in invitation.events]
    return "update" if any(not old or _facts(old) != _facts(new) for old, new in pairs) else None


def save(settings: Settings, invitation: Invitation, answer: str = "") -> None:
    """Adds the event or applies the change. `answer` is the person's PARTSTAT, if they gave one."""
    from icalendar import Calendar

    try:
        recurrence.check(invitation.events, own=False)
    except ValueError:
        raise InvalidArgument(
            "The event's dates cannot be worked out, so it was not saved."
        ) from None
    if stored := _find(settings, invitation):
        _require_right_to_change(stored, invitation)
    elif answer == "DECLINED" or invitation.status == "cancelled":
        return
    else:
        calendar = Calendar(PRODID="-//Mailflare//EN", VERSION="2.0")
        stored = _Stored(_new_path(settings, invitation), [calendar], calendar, [])
    if invitation.status == "cancelled" and "RECURRENCE-ID" not in invitation.event:
        for event in stored.events:
            event["STATUS"], event["SEQUENCE"] = "CANCELLED", sequence_of(invitation.event)
    else:
        _merge(settings, stored, invitation, answer)
    text = "".join(calendar.to_ical().decode() for calendar in stored.calendars)
    try:
        replace_text(stored.path, text, newline="")
    except OSError as error:
        raise InvalidArgument(f"{stored.path} cannot be written: {error.strerror}.") from error


def target_folder(settings: Settings) -> Path:
    root, chosen = settings.calendar.folder, settings.calendar.write_to
    if root is None or not (root / chosen).is_dir():
        raise InvalidArgument(f"{root and root / chosen} is no folder; mend [calendar].")
    if chosen or any(root.glob("*.ics")):
        return root / chosen
    # vdirsyncer keeps a subfolder for each calendar, and ignores files beside them.
    calendars = [path for path in sorted(root.glob("[!.]*")) if path.is_dir()]
    if len(calendars) > 1:
        names = ", ".join(path.name for path in calendars)
        raise InvalidArgument(f"Set write_to in [calendar] to one of: {names}.")
    return calendars[0] if calendars else root


def _merge(settings: Settings, stored: _Stored, invitation: Invitation, answer: str) -> None:
    incoming, parts = invitation.calendar(), stored.calendar.subcomponents
    zones = {zone.get("TZID") for zone in stored.calendar.walk("VTIMEZONE")}
    parts[:0] = [zone for zone in incoming.walk("VTIMEZONE") if zone.get("TZID") not in zones]
    series = next((event for event in stored.events if "RECURRENCE-ID" not in event), None)
    new_events = incoming.walk("VEVENT")
    for new in new_events:
        old = _counterpart(stored.events, new)
        _adopt(settings, new, old or series, answer)
        if invitation.status == "cancelled":
            new["STATUS"] = "CANCELLED"
            new.setdefault("DTSTART", new.get("RECURRENCE-ID"))
    replaced = [_counterpart(stored.events, new) for new in new_events]
    if series and _start(_counterpart(new_events, series) or series) != _start(series):
        # The changed dates of a series that has moved no longer belong to any of its dates.
        replaced = stored.events
    parts[:] = [part for part in parts if not any(part is old for old in replaced)] + new_events


def _adopt(settings: Settings, new: Any, old: Any, answer: str) -> None:
    """The person's own alarms and answer stay. A sender's alarms, which can run programs, go."""
    new.subcomponents[:] = old.subcomponents if old else []
    earlier = [me.params.get("PARTSTAT") for me in events.own_attendees(old or {}, settings)]
    for me in events.own_attendees(new, settings):
        me.params["PARTSTAT"] = answer or next(filter(None, earlier), "NEEDS-ACTION")
    if answer == "DECLINED":
        new["TRANSP"] = "TRANSPARENT"
    if "ORGANIZER" in new:
        # Without this a CalDAV server would mail the organizer an answer of its own (RFC 6638).
        first_of(new["ORGANIZER"]).params["SCHEDULE-AGENT"] = "CLIENT"
    for guest in all_of(new, "ATTENDEE"):
        guest.params["SCHEDULE-AGENT"] = "CLIENT"


def _find(settings: Settings, invitation: Invitation) -> _Stored | None:
    uid = events.uid_of(invitation.event)
    for path, file in events.read(settings).files.items():
        if uid in file.uids:
            calendars = events.parse_calendars(path.read_bytes())
            for calendar in calendars:
                if own := [e for e in calendar.walk("VEVENT") if events.uid_of(e) == uid]:
                    return _Stored(path, calendars, calendar, own)
    return None


def _require_right_to_change(stored: _Stored, invitation: Invitation) -> None:
    if _organizer(stored.events[0]) != _organizer(invitation.event):
        raise Conflict("Your calendar has this event from another organizer, so it stays as it is.")
    old = _counterpart(stored.events, invitation.event)
    if old and sequence_of(old) > sequence_of(invitation.event):
        raise Conflict("Your calendar has a newer version of this event, so it stays as it is.")


def _new_path(settings: Settings, invitation: Invitation) -> Path:
    uid, folder = events.uid_of(invitation.event), target_folder(settings)
    plain = _PLAIN_NAME.fullmatch(uid) and not (folder / f"{uid}.ics").exists()
    return folder / f"{uid if plain else hashlib.sha256(uid.encode()).hexdigest()[:32]}.ics"


def _counterpart(candidates: list[Any], event: Any) -> Any:
    wanted = _moment(event, "RECURRENCE-ID")
    return next((other for other in candidates if _moment(other, "RECURRENCE-ID") == wanted), None)


def _facts(event: Any) -> tuple[object, ...]:
    texts = [str(event.get(name, "")) for name in ("SUMMARY", "LOCATION", "DESCRIPTION", "RRULE")]
    return sequence_of(event), _start(event), _moment(event, "DTEND"), *texts


def _start(event: Any) -> object:
    return _moment(event, "DTSTART")


def _moment(event: Any, name: str) -> object:
    return events.local(first_of(event[name]).dt) if name in event else None


def _organizer(event: Any) -> str:
    named = "ORGANIZER" in event
    return person_of(first_of(event["ORGANIZER"])).address.casefold() if named else ""
