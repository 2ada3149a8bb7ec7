"""Dates and times, which data holds as ISO 8601 text. A time with no offset is one in the policy's time zone."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo

UNITS = {
    "days": timedelta(days=1),
    "hours": timedelta(hours=1),
    "minutes": timedelta(minutes=1),
    "seconds": timedelta(seconds=1),
}
"""What can be read from the difference of two times. Each is the whole of it, rounded down."""

# Python would also read an order number such as 20260327 as a date.
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d([.,]\d+)?)? ?(Z|[-+]\d\d(:?\d\d)?)?)?", re.ASCII)


def read_time(value: object) -> date | None:
    """A date or a datetime, or None if the value is neither."""
    if not isinstance(value, str):
        return value if isinstance(value, date) else None
    if not (found := _ISO.fullmatch(value)):
        return None
    try:
        return datetime.fromisoformat(value) if found[1] else date.fromisoformat(value)
    except ValueError:
        return None


def day_of(time: date, zone: tzinfo) -> date:
    if not isinstance(time, datetime):
        return time
    return (time.astimezone(zone) if time.tzinfo else time).date()


def difference(left: date, right: date, zone: tzinfo) -> timedelta:
    """Beside a plain date, a time counts as its day: noon on the 27th is not after the 27th."""
    if isinstance(left, datetime) and isinstance(right, datetime):
        return _in_utc(left, zone) - _in_utc(right, zone)
    return day_of(left, zone) - day_of(right, zone)


def _in_utc(time: datetime, zone: tzinfo) -> datetime:
    return (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)
