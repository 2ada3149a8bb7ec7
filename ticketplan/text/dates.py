"""Times as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser

from ticketplan.domain.errors import UsageError

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_CJK_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_UNIX_TIME = re.compile(r"\d{9,10}(\.\d+)?|(?P<milliseconds>\d{12,13})")
_SPREADSHEET_DAYS = re.compile(r"[2-7]\d{4}([.,]\d+)?")
# dateutil reads GMT+2 as two hours behind, and JavaScript adds the zone's long name.
_ZONE_NOISE = re.compile(r"(GMT|UTC) ?(?=[+-]\d)|\([^()]*\)$")
# Only abbreviations with one meaning: CST, IST and BST each have several.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def zone_named(name: str) -> tzinfo:
    if name.upper() == "UTC":
        return UTC
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"--timezone {name} is not known; give a name such as Europe/Berlin or UTC") from None


def settle_order(cells: Iterable[tuple[str, str]]) -> str:
    """Whether a column, given as (where, text), has the day or the month first."""
    proof: dict[str, str] = {}
    doubtful = None
    for where, text in cells:
        if not (match := _YEAR_LAST.search(text)):
            continue
        first, second, example = int(match[1]), int(match[3]), f"{where}: {match[0]}"
        if second <= 12 < first <= 31:
            proof.setdefault("dmy", f"{example} has the day first")
        elif first <= 12 < second <= 31:
            proof.setdefault("mdy", f"{example} has the month first")
        # Where dates are written with dots, the day comes first.
        elif first != second and max(first, second) <= 12 and match[2] != ".":
            doubtful = doubtful or f"{example} could have the day or the month first"
    if len(proof) == 1:
        return next(iter(proof))
    if problem := ", but ".join(proof.values()) or doubtful:
        raise UsageError(f"{problem}; say which with --date-order dmy or --date-order mdy")
    return "dmy"


def parse_time(text: str, order: str, zone: tzinfo) -> datetime:
    """The moment in UTC. `zone` is for a time that names none. Raises ValueError."""
    try:
        moment = _parse(text, order)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, ArithmeticError):
        # A shifted row may have a customer's words here, and those stay out of messages.
        shown = repr(text) if len(text) <= 40 and re.search(r"\d", text) else "the cell"
        raise ValueError(
            f"{shown} is not a whole date with a known zone; write it like 2026-03-27 15:00 or 2026-03-27T15:00+01:00"
        ) from None


def _parse(text: str, order: str) -> datetime:
    if len(text) > 100:
        raise ValueError
    if match := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1000 if match["milliseconds"] else 1), UTC)
    if _SPREADSHEET_DAYS.fullmatch(text):
        return datetime.fromisoformat("1899-12-30") + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    with suppress(ValueError):
        return datetime.fromisoformat(text)

    def year_first(match: re.Match[str]) -> str:
        day, month = (match[1], match[3]) if order == "dmy" else (match[3], match[1])
        return f"{_Spelling().convertyear(int(match[4]))}-{month:0>2}-{day:0>2}"

    text = _YEAR_LAST.sub(year_first, _CJK_DATE.sub(r"\1-\2-\3 ", " ".join(text.split())), count=1)
    text = _ZONE_NOISE.sub("", text)
    # dateutil fills in what is missing from a default, so two defaults show whether anything was.
    one, other = (
        _PARSER.parse(text, default=datetime.fromisoformat(default), tzinfos=_zone)
        for default in ("2000-01-01", "2004-03-02")
    )
    if one != other:
        raise ValueError
    return one


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in _ZONE_HOURS:
        raise ValueError
    return timezone(timedelta(hours=_ZONE_HOURS[name])) if name else None


class _Spelling(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        # dateutil's own rule looks at today's date, and a file must always read the same.
        return year if year >= 100 else year + (2000 if year < 69 else 1900)


_PARSER = parser.parser(_Spelling())
