"""Reads the calendar folder, and lists what happens in a span of time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any

from mailflare_services.config.settings import Settings
from mailflare_services.config.vdir import Contents, Vdir, tidied
from mailflare_services.mime.read import recurrence
from mailflare_services.mime.read.decoding import to_text
from mailflare_services.mime.read.invitation import (
    all_of,
    first_of,
    person_of,
    property_text,
)

_CALENDAR = re.compile(r"^BEGIN:VCALENDAR.*^END:VCALENDAR", re.IGNORECASE | re.M | re.DOTALL)


@dataclass(frozen=True)
class Occurrence:
    uid: str
    title: str
    location: str
    start: datetime
    end: datetime
    """Both are in the person's zone. Whole days run from midnight to midnight."""
    all_day: bool
    busy: bool
    event: Any = field(compare=False, repr=False)
    """The library's VEVENT for this one date."""


@dataclass(frozen=True)
class CalendarFile:
    uids: frozenset[str]
    series: list[Any]
    """The library's query for each VCALENDAR in the file."""


def read(settings: Settings) -> Contents[CalendarFile]:
    return FOLDER.read(settings.calendar.folder)


def between(settings: Settings, start: datetime, end: datetime) -> Contents[list[Occurrence]]:
    """By file, without what is cancelled or what the person has declined."""
    contents = read(settings)
    found = Contents[list[Occurrence]](problems=contents.problems)
    for path, file in contents.files.items():
        try:
            found.files[path] = [
                occurrence
                for series in file.series
                for occurrence in expand(series, start, end)
                if _is_on(occurrence.event, settings)
            ]
        except ValueError as error:
            found.problems.append(f"{path} was skipped: {error}.")
    return found


def expand(series: Any, start: datetime, end: datetime) -> list[Occurrence]:
    """Raises ValueError."""
    try:
        return [_occurrence(event) for event in series.between(start, end)]
    except Exception:  # The library raises many kinds.
        raise ValueError("the dates of an event cannot be read") from None


def in_order(found: Contents[list[Occurrence]]) -> list[Occurrence]:
    """An event that is in two calendars counts once."""
    distinct = {(o.uid or o.title, o.start): o for file in found.files.values() for o in file}
    return sorted(distinct.values(), key=lambda occurrence: (occurrence.start, occurrence.end))


def _occurrence(event: Any) -> Occurrence:
    start, end = first_of(event["DTSTART"]).dt, first_of(event["DTEND"]).dt
    all_day = not isinstance(start, datetime)
    # Birthdays and holidays are whole days that say nothing of being busy.
    transparency = property_text(
        event.get("TRANSP", "TRANSPARENT" if all_day else "OPAQUE")
    ).upper()
    return Occurrence(
        uid=uid_of(event),
        title=property_text(event.get("SUMMARY", "")) or "(no title)",
        location=property_text(event.get("LOCATION", "")),
        start=local(start),
        end=local(end),
        all_day=all_day,
        busy=transparency != "TRANSPARENT",
        event=event,
    )


def local(moment: date) -> datetime:
    """A time without a zone is the person's own."""
    exact = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    return exact.astimezone()


def uid_of(event: Any) -> str:
    return str(first_of(event.get("UID", ""))).strip()


def own_attendees(event: Any, settings: Settings) -> Iterator[Any]:
    accounts = settings.accounts.values()
    own = {address.casefold() for account in accounts for address in account.addresses}
    return (g for g in all_of(event, "ATTENDEE") if person_of(g).address.casefold() in own)


def parse_calendars(data: bytes) -> list[Any]:
    from icalendar import Calendar

    if not (found := _CALENDAR.search(tidied(to_text(data, "utf-8")))):
        raise ValueError("it is not a whole iCalendar file")
    try:
        # Given text, the library would take it for the name of a file.
        return list(Calendar.from_ical(found[0].encode(), multiple=True))
    except Exception:  # The library raises many kinds.
        raise ValueError("it is damaged") from None


def series_of(calendar: Any, *, own: bool) -> Any:
    """The library's query for a calendar's occurrences. Raises ValueError with the reason."""
    import recurring_ical_events

    recurrence.check(calendar.walk("VEVENT"), own=own)
    try:
        return recurring_ical_events.of(calendar)
    except Exception:  # The library raises many kinds.
        raise ValueError("the dates of an event cannot be read") from None


def _is_on(event: Any, settings: Settings) -> bool:
    answers = [
        property_text(me.params.get("PARTSTAT", "")) for me in own_attendees(event, settings)
    ]
    states = {state.upper() for state in (property_text(event.get("STATUS", "")), *answers)}
    return not states & {"CANCELLED", "DECLINED"}


def _parse(data: bytes) -> CalendarFile:
    calendars = parse_calendars(data)
    uids = frozenset(uid_of(event) for calendar in calendars for event in calendar.walk("VEVENT"))
    return CalendarFile(uids, [series_of(calendar, own=True) for calendar in calendars])


FOLDER = Vdir((".ics", ".ical"), _parse)
