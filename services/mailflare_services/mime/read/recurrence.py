"""Whether the recurrence rule of an event is safe to follow."""

import calendar
from collections.abc import Iterable
from datetime import MAXYEAR, datetime
from typing import Any

from mailflare_services.mime.read.invitation import all_of, property_text

_FREQUENCIES = (["DAILY"], ["WEEKLY"], ["MONTHLY"], ["YEARLY"])
_TOO_OFTEN = {"SECONDLY", "MINUTELY"}


def check(events: Iterable[Any], *, own: bool) -> None:
    """Raises ValueError with the reason. A rule that recurs by the second takes minutes to follow.

    So does one that never recurs. Only a stranger's rules are tried for that, since a person's
    `own` calendar is large, and has birthdays from before 1970 and hourly reminders.
    """
    for event in events:
        try:
            rules = all_of(event, "RRULE")
            frequencies = {property_text(rule.get("FREQ", "")).upper() for rule in rules}
            is_sane = own or _repeats_sanely(event)
        except Exception:  # The libraries raise many kinds for what strangers write.
            raise ValueError("the dates of an event cannot be read") from None
        if not is_sane:
            raise ValueError("its dates cannot be worked out")
        if frequencies & _TOO_OFTEN:
            raise ValueError("an event repeats more often than hourly")


def _repeats_sanely(event: Any) -> bool:
    from dateutil.rrule import rrulestr

    if (rule := event.get("RRULE")) is None:
        return True
    first = event["DTSTART"].dt
    often = any(len(rule.get(part, ())) > 1 for part in ("BYHOUR", "BYMINUTE", "BYSECOND"))
    if rule.get("FREQ") not in _FREQUENCIES or often or first.year < 1970:
        return False
    if min(rule.get("INTERVAL", [1])) < 1:
        return False
    # dateutil looks for a date up to the year 9999, so the trial starts in a late year that has
    # the same calendar.
    year = next(y for y in range(MAXYEAR - 8, 0, -1) if _february(y) == _february(first.year))
    parts = rule.to_ical().decode().split(";")
    endless = ";".join(part for part in parts if not part.startswith(("UNTIL", "COUNT")))
    trial = rrulestr(endless, dtstart=datetime(year, first.month, first.day))
    return next(iter(trial), None) is not None


def _february(year: int) -> tuple[int, int]:
    return calendar.monthrange(year, 2)
