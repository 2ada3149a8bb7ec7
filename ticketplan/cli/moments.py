"""Times as people type them on a command line."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from ticketplan.domain.errors import UsageError
from ticketplan.planner.policy.durations import parse_duration


def moment(written: str, flag: str, zone: tzinfo = UTC) -> datetime:
    """A date, `now`, or a length such as 7d, which is that long ago."""
    from ticketplan.text.dates import parse_time, settle_order

    text = written.strip()
    if text.lower() == "now":
        return datetime.now(UTC).replace(microsecond=0)
    with suppress(ValueError, OverflowError):
        if text[-1:].isalpha():
            return datetime.now(UTC).replace(microsecond=0) - parse_duration(text.lower().removesuffix("ago").strip())
    try:
        order = settle_order([(flag, text)])
        as_utc = parse_time(text, order, UTC)
        # A time that names its zone is the same moment whichever zone is assumed.
        if as_utc == parse_time(text, order, timezone(timedelta(hours=1))):
            return as_utc
        readings = [as_utc.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
        first, second = (reading.astimezone(UTC) for reading in readings)
    except UsageError:
        raise UsageError(
            f"{flag} {text} could have the day or the month first; write it like 2026-03-27 16:00."
        ) from None
    except (ValueError, OverflowError):
        raise UsageError(
            f"{flag} {text} is not a whole date; write it like 2026-03-27 16:00 or 2026-03-27T15:00Z."
        ) from None
    if first == second:
        return first
    cause = "happens twice" if first < second else "does not exist"
    way = "back" if first < second else "forward"
    choices = " or ".join(reading.isoformat() for reading in readings)
    raise UsageError(f"{flag} {text} {cause} in {zone}, as the clocks go {way}. Add the offset: {choices}.")
