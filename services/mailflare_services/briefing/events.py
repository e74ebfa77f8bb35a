"""The events of a day, from the invitations in mail and the calendar folder."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import lru_cache, partial

from mailflare_services.agenda import events as agenda
from mailflare_services.briefing import occurrences
from mailflare_services.config.settings import Settings
from mailflare_services.mime.read.invitation import Invitation
from mailflare_services.mime.read.opened import Opened
from mailflare_services.model import clock
from mailflare_services.model.mail import Email, Role
from mailflare_services.store import emails
from mailflare_services.store.database import IN, Tx, among

SERIES_DAYS = 400
"""An endless series that no mail has named for this long has probably ended without notice."""
MAX_EVENTS = 200
MAX_VERSIONS = 30
"""Of the updates, cancellations and answers of one event, the newest."""

_ENDLESS = 32_503_680_000  # The year 3000


@dataclass(frozen=True)
class Event:
    uid: str
    title: str
    start: date
    """A day, or a moment in local time."""
    end: date
    """For whole days, the last of them."""
    location: str
    status: str
    """invited, published, organizing, accepted or tentative; calendar for one from the folder."""
    email: Email | None = None
    """The invitation, if the event is known from one."""


def on_day(tx: Tx, settings: Settings, accounts: Collection[str], day: date) -> list[Event]:
    """Whole days first, then by their start. Every source of events joins here."""
    invited = _from_invitations(tx, accounts, day)
    midnights = [agenda.local(day + timedelta(days=number)) for number in (0, 1)]
    # The calendar has the last word on an event that it holds: the person may have moved it.
    entered = {uid for file in agenda.read(settings).files.values() for uid in file.uids}
    mail = {event.uid: event.email for event in invited}
    found = [event for event in invited if event.uid not in entered] + [
        _event(occurrence, occurrence.uid, "calendar", mail.get(occurrence.uid))
        for occurrence in agenda.in_order(agenda.between(settings, *midnights))
    ]
    return sorted(found, key=lambda e: e.start.timestamp() if isinstance(e.start, datetime) else 0)


def _event(entry: agenda.Occurrence, uid: str, status: str, email: Email | None) -> Event:
    start: date = entry.start
    end: date = entry.end
    if entry.all_day:
        start = entry.start.date()
        end = max(start, entry.end.date() - timedelta(days=1))
    return Event(uid, entry.title, start, end, entry.location, status, email)


def _from_invitations(tx: Tx, accounts: Collection[str], day: date) -> list[Event]:
    noon = datetime.combine(day, time(12)).timestamp()
    rows = tx.all(
        f"""SELECT key, event_uid FROM messages WHERE +account {IN} AND event_uid IN (
          SELECT event_uid FROM messages INDEXED BY messages_by_event
          WHERE event_uid IS NOT NULL AND event_from <= ? AND event_until >= ? AND account {IN}
          GROUP BY event_uid HAVING max(event_until) < ? OR max(date) > ?
          ORDER BY max(key) DESC LIMIT ?)
        ORDER BY +key""",
        [
            *(among(accounts), noon + clock.DAY, noon, among(accounts)),
            *(_ENDLESS, noon - SERIES_DAYS * clock.DAY, MAX_EVENTS),
        ],
    )
    uids = dict(rows)
    versions: defaultdict[str, list[Email]] = defaultdict(list)
    for email in emails.by_keys(tx, list(uids)):
        if not _is_in(email, Role.JUNK) and not email.is_draft:
            versions[uids[email.key]].append(email)
    return [event for uid, mail in versions.items() for event in _of_series(tx, uid, mail, day)]


def _of_series(tx: Tx, uid: str, mail: list[Email], day: date) -> list[Event]:
    """`mail` is all that has been said of one event or series, oldest first."""
    said = [
        (email, invitation)
        for email in mail[:1] + mail[1:][-MAX_VERSIONS:]
        if (invitation := _invitation(_Stored(email.id, partial(emails.raw, tx, email))))
    ]
    versions = [(e, i) for e, i in said if i.method not in ("REPLY", "COUNTER")]
    answers = [i for email, i in said if i.method == "REPLY" and _is_in(email, Role.SENT)]
    found = []
    for occurrence in occurrences.on_day([invitation for _, invitation in versions], day):
        email, invitation = versions[occurrences.version_of(occurrence)]
        answered = [
            answer.status for answer in answers if occurrences.is_answered_by(occurrence, answer)
        ]
        status = "organizing" if _is_in(email, Role.SENT) else invitation.status
        status = answered[-1] if answered else status
        # Outlook moves an invitation to the trash once it is answered.
        if status != "declined" and (answered or not _is_in(email, Role.TRASH)):
            found.append(_event(occurrence, uid, status, email))
    return found


def _is_in(email: Email, role: Role) -> bool:
    return any(folder.role == role for folder in email.folders)


@dataclass(frozen=True)
class _Stored:
    """Lets a cache know a message by its id, without keeping its bytes."""

    id: str
    raw: Callable[[], bytes] = field(compare=False)


@lru_cache(maxsize=512)
def _invitation(message: _Stored) -> Invitation | None:
    return Opened(message.raw()).invitation
