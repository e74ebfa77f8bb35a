"""Calendar invitations (iTIP): what they say, and the answer to them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import Any
from zoneinfo import ZoneInfo

from mailflare_services.mime.invisible import without_tags
from mailflare_services.mime.read.pieces import Html, Piece
from mailflare_services.mime.read.tree import Part
from mailflare_services.model import clock
from mailflare_services.model.mail import Address, EventSpan
from mailflare_services.model.text import one_line

MOST_BYTES = 300_000

_GUESTS_NAMED = 8
_EXCEPTIONS_NAMED = 12
_STATUSES = {"REQUEST": "invited", "CANCEL": "cancelled", "COUNTER": "proposed"}
_HEADINGS = {
    "invited": "Invitation",
    "proposed": "New time proposed",
    "published": "Event",
    "answered": "Answer",
}
_TAG = re.compile(r"</(?:a|b|p|div|span|li|html)>|<br ?/?>", re.IGNORECASE)
_UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_WITHIN_A_DAY = {"BYHOUR", "BYMINUTE", "BYSECOND"}


class Answer(StrEnum):
    ACCEPTED = "Accepted"
    TENTATIVE = "Tentative"
    DECLINED = "Declined"


@dataclass(frozen=True)
class Invitation:
    method: str
    title: str
    when: str
    """In local time."""
    start: date | None
    """A day, or a moment. A moment has no zone if the event names none that is known."""
    end: date | None
    """For whole days, the last of them."""
    unknown_zone: str
    """The name of the start's time zone, if nothing defines it. Its times are then as written."""
    repeats: str
    exceptions: tuple[str, ...]
    """The dates of a series that are moved or left out, in words."""
    location: str
    description: Piece | None
    organizer: Address | None
    guests: dict[Address, str]
    """Each with their answer so far."""
    event: Any
    zones: list[Any]
    components: list[Any]
    """Every VEVENT of the calendar, among them the changed dates of a series."""

    @property
    def wants_answer(self) -> bool:
        return self.method == "REQUEST" and self.organizer is not None and "UID" in self.event

    @property
    def status(self) -> str:
        """invited, cancelled, accepted, tentative, declined, answered, proposed or published."""
        if self.method == "REPLY":
            answer = next(iter(self.guests.values()), "")
            return answer.lower() if answer in Answer.__members__ else "answered"
        if is_cancelled(self.event):
            return "cancelled"
        return _STATUSES.get(self.method, "published")

    @property
    def span(self) -> EventSpan:
        """Wide by a day at each end, so that it holds in any time zone."""
        uid = property_text(self.event.get("UID", "")) or f"{self.title} {self.start}"
        if self.start is None or self.end is None or self.method in ("REPLY", "COUNTER"):
            return EventSpan(uid, 0, 0)  # It is found through the invitation that it is about.
        last = self.end
        if "RRULE" in self.event or "RDATE" in self.event or self.exceptions:
            last = date.max
        return EventSpan(uid, _midnight(self.start) - clock.DAY, _midnight(last) + 3 * clock.DAY)

    def describe(self) -> str:
        """A few lines in local time."""
        heading = _HEADINGS.get(self.status, self.status.capitalize())
        guests = [guest.label for guest in self.guests]
        more = f" and {len(guests) - _GUESTS_NAMED} more" if len(guests) > _GUESTS_NAMED else ""
        lines = {
            heading: self.title or "(no title)",
            "When": self.when,
            "Repeats": self.repeats,
            "Except": "; ".join(self.exceptions),
            "Where": self.location,
            "Organizer": str(self.organizer or ""),
            "Guests": ", ".join(guests[:_GUESTS_NAMED]) + more,
        }
        return "\n".join(f"{name}: {value}" for name, value in lines.items() if value)

    @property
    def events(self) -> list[Any]:
        """`event`, with the changed dates of its series."""
        return [other for other in self.components if other.get("UID") == self.event.get("UID")]

    def calendar(self) -> Any:
        """A copy of the events and their zones, without the METHOD that only mail may have."""
        from icalendar import Calendar

        calendar = Calendar(PRODID="-//Mailflare//EN", VERSION="2.0")
        calendar.subcomponents += [*self.zones, *self.events]
        return Calendar.from_ical(calendar.to_ical())

    def guest(self, is_own: Callable[[str], bool]) -> Address | None:
        return next((guest for guest in self.guests if is_own(guest.address)), None)

    def reply(self, guest: Address, answer: Answer) -> str:
        """The iCalendar object that tells the organizer's calendar of the answer."""
        from icalendar import Calendar, Event

        event = Event()
        for name in ("UID", "RECURRENCE-ID", "SEQUENCE", "ORGANIZER", "DTSTART", "DTEND"):
            if name in self.event:
                event[name] = first_of(self.event[name])
        event.add("SUMMARY", self.title)
        event.add("DTSTAMP", clock.utc(int(clock.now())))
        parameters = {"PARTSTAT": answer.name, "CN": guest.label}
        event.add("ATTENDEE", f"mailto:{guest.address}", parameters=parameters)
        calendar = Calendar(PRODID="-//Mailflare//EN", VERSION="2.0", METHOD="REPLY")
        for component in (*self.zones, event):
            calendar.add_component(component)
        return str(calendar.to_ical().decode())


def read_invitation(part: Part) -> Invitation | None:
    """None for a calendar that cannot be read, which stays listed as an attachment."""
    text, size = part.text(MOST_BYTES)
    if size > MOST_BYTES:
        return None
    from icalendar import Calendar

    try:
        return _invitation(Calendar.from_ical(text.strip()), part.parameters.get("method", ""))
    except Exception:  # The library raises many kinds for what strangers write.
        return None


def _invitation(calendar: Any, method: str) -> Invitation | None:
    events, zones = calendar.walk("VEVENT"), calendar.walk("VTIMEZONE")
    rules = [first_of(part["RRULE"]) for zone in zones for part in zone.walk() if "RRULE" in part]
    if not events or not all(map(_is_yearly, rules)):
        return None
    event = min(events, key=lambda candidate: "RECURRENCE-ID" in candidate)
    start, end = _start_and_end(event, zones)
    exceptions = list(_exceptions(event, events, zones))
    if (more := len(exceptions) - _EXCEPTIONS_NAMED) > 0:
        exceptions[_EXCEPTIONS_NAMED:] = [f"and {more} more"]
    description = str(first_of(event.get("DESCRIPTION", ""))).strip()
    kind = Html if _TAG.search(description) else Piece
    return Invitation(
        method=property_text(calendar.get("METHOD", method)).upper(),
        title=property_text(event.get("SUMMARY", "")),
        when=_when(event, zones),
        repeats=_repeats(first_of(event["RRULE"])) if "RRULE" in event else "",
        start=start,
        end=end,
        unknown_zone=_unknown_zone(event, start),
        exceptions=tuple(exceptions),
        location=property_text(event.get("LOCATION", "")),
        description=kind(description) if description else None,
        organizer=person_of(first_of(event["ORGANIZER"])) if "ORGANIZER" in event else None,
        guests={
            person_of(guest): property_text(guest.params.get("PARTSTAT", "")).upper()
            for guest in all_of(event, "ATTENDEE")
        },
        event=event,
        zones=zones,
        components=events,
    )


def _midnight(day: date) -> int:
    return (day.toordinal() - date(1970, 1, 1).toordinal()) * clock.DAY


def _is_yearly(rule: Any) -> bool:
    """A zone's rules are followed from their start, so one that recurs often would never end."""
    often = any(len(rule.get(part, ())) > 1 for part in _WITHIN_A_DAY)
    return rule.get("FREQ") == ["YEARLY"] and not often


def first_of(value: Any) -> Any:
    return value[0] if isinstance(value, list) else value


def all_of(event: Any, name: str) -> list[Any]:
    values = event.get(name, [])
    return values if isinstance(values, list) else [values]


def sequence_of(event: Any) -> int:
    written = property_text(event.get("SEQUENCE", 0))
    return int(written) if written.isdecimal() else 0


def is_cancelled(event: Any) -> bool:
    return property_text(event.get("STATUS", "")).upper() == "CANCELLED"


def _exceptions(shown: Any, events: list[Any], zones: list[Any]) -> Iterator[str]:
    for event in events:
        if "RECURRENCE-ID" not in event or event.get("UID") != shown.get("UID"):
            continue
        day = _local_day(_moment(first_of(event["RECURRENCE-ID"]), zones))
        if is_cancelled(event):
            yield f"{day} is cancelled"
        elif event is not shown:
            place = property_text(event.get("LOCATION", ""))
            elsewhere = place and place != property_text(shown.get("LOCATION", ""))
            yield f"{day} moves to {_when(event, zones)}" + (f", {place}" if elsewhere else "")
        elif "DTSTART" in event and _local_day(_moment(first_of(event["DTSTART"]), zones)) != day:
            yield f"in place of {day}"
    for dates in all_of(shown, "EXDATE"):
        yield from (f"{_local_day(left_out.dt)} is left out" for left_out in dates.dts)


def _local_day(moment: date) -> str:
    return day_in_words(moment.astimezone() if isinstance(moment, datetime) else moment)


def property_text(value: Any) -> str:
    return without_tags(one_line(str(first_of(value))))[:300]


def person_of(value: Any) -> Address:
    address = property_text(value)
    address = address[len("mailto:") :] if address.lower().startswith("mailto:") else address
    name = property_text(value.params.get("CN", ""))
    return Address("" if name == address else name, address)


def _moment(written: Any, zones: list[Any]) -> Any:
    """The library remembers a zone by its name, so one sender could redefine another's."""
    moment, name = written.dt, written.params.get("TZID")
    if not name or not isinstance(moment, datetime) or isinstance(moment.tzinfo, ZoneInfo):
        return moment
    own = next((zone for zone in zones if zone.get("TZID") == name), None)
    return moment.replace(tzinfo=None if own is None else own.to_tz(lookup_tzid=False))


def _start_and_end(event: Any, zones: list[Any]) -> tuple[Any, Any]:
    if "DTSTART" not in event:
        return None, None
    start = end = _moment(first_of(event["DTSTART"]), zones)
    if "DTEND" in event:
        end = _moment(first_of(event["DTEND"]), zones)
    elif "DURATION" in event:
        end = start + first_of(event["DURATION"]).dt
    return start, end if isinstance(start, datetime) else max(start, end - timedelta(days=1))


def _unknown_zone(event: Any, start: date | None) -> str:
    if not isinstance(start, datetime) or start.tzinfo:
        return ""
    return property_text(first_of(event["DTSTART"]).params.get("TZID", ""))


def _when(event: Any, zones: list[Any]) -> str:
    start, end = _start_and_end(event, zones)
    if start is None:
        return ""
    if not isinstance(start, datetime):
        return (
            day_in_words(start) + ("" if end == start else f" to {day_in_words(end)}") + ", all day"
        )
    if start.tzinfo:
        start, end = start.astimezone(), end.astimezone()
        zone = f" {start:%Z}"
    else:
        unknown = _unknown_zone(event, start)
        zone = f" in the zone {unknown}, not converted" if unknown else ""
    until = f"{end:%H:%M}" if end.date() == start.date() else f"{day_in_words(end)}, {end:%H:%M}"
    return f"{day_in_words(start)}, {start:%H:%M}" + ("" if end == start else f" to {until}") + zone


def day_in_words(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"


def _repeats(rule: Any) -> str:
    unit = _UNITS.get(property_text(rule.get("FREQ", "")).upper())
    if not unit:
        return "yes"
    interval = first_of(rule.get("INTERVAL", 1))
    words = f"every {unit}" if interval == 1 else f"every {interval} {unit}s"
    if days := rule.get("BYDAY"):
        words += f" ({property_text(', '.join(map(str, days)))})"
    if count := rule.get("COUNT"):
        words += f", {first_of(count)} times"
    if until := rule.get("UNTIL"):
        words += f", until {day_in_words(first_of(until))}"
    return words
