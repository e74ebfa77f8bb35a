"""Time as the store keeps it: seconds since the epoch."""

import time
from datetime import UTC, datetime, timedelta

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_BARE_EPOCH = _EPOCH.replace(tzinfo=None)


def now() -> float:
    return time.time()


def utc(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


def iso(seconds: float) -> str:
    # Without a zone it takes half the time, which counts in a page of search hits.
    return (_BARE_EPOCH + timedelta(0, seconds)).isoformat("T", "seconds") + "Z"
