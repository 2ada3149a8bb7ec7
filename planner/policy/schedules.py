"""The parts of a policy that speak of time: timers, calendars and SLAs."""

import re
from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.conditions import ALWAYS, WrittenCondition
from ticketplan.planner.policy.durations import Duration
from ticketplan.planner.policy.sections import Name, OneOrMore, Section

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_FULL_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SPAN = re.compile(r"\s*(\d\d?):([0-5]\d)\s*[-–]\s*(\d\d?):([0-5]\d)\s*", re.ASCII)
_REGION = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,30})?")
_LONGEST_HOLIDAY_NAME = 100

DAY_MINUTES = 24 * 60
TARGETS = ("first_response", "next_response", "resolution")


def weekdays(written: str) -> tuple[int, ...]:
    """The days, from Monday as 0, that `mon`, `mon-fri` or `sun-thu` stands for."""
    ends = []
    for word in re.split("[-–]", written.lower(), maxsplit=1):
        if word.strip() not in DAYS + _FULL_DAYS:
            raise ValueError("has an " + unknown("day", word.strip(), DAYS))
        ends.append(DAYS.index(word.strip()[:3]))
    return tuple((ends[0] + offset) % 7 for offset in range((ends[-1] - ends[0]) % 7 + 1))


def _check_days(written: str) -> str:
    weekdays(written)
    return written


def _check_span(written: str) -> str:
    if found := _SPAN.fullmatch(written):
        opens, closes = (int(found[1]), int(found[2])), (int(found[3]), int(found[4]))
        if opens < (24, 0) and closes <= (24, 0) and opens != closes:
            return "{:02}:{:02}-{:02}:{:02}".format(*opens, *closes)
    raise ValueError('must be opening hours such as "09:00-17:00"')


def names_file(holiday: str) -> bool:
    return holiday.lower().endswith(".ics")


def names_region(holiday: str) -> bool:
    return _REGION.fullmatch(holiday) is not None


def dated_holiday(day: date, name: str) -> str:
    """A date as `holidays` lists it, with its name on one line."""
    words = "".join(char if char.isprintable() else " " for char in name).split()
    written = " ".join([day.isoformat(), *words])[: len("2026-12-24 ") + _LONGEST_HOLIDAY_NAME].rstrip()
    # Whatever it is called, it must not be taken for a file when it is read again.
    return written[:-4] + written[-3:] if names_file(written) else written


def _check_holiday(written: str) -> str:
    if names_file(written) or names_region(written):
        return written
    day, _, name = written.strip().partition(" ")
    try:
        return dated_holiday(date.fromisoformat(day), name)
    except ValueError:
        raise ValueError(
            "must be a date such as 2026-12-24 (a name may follow it), a country code such as DE, or an .ics file"
        ) from None


def _read_share(written: object) -> object:
    if isinstance(written, str) and re.fullmatch(r"\d{1,3}(\.\d+)? ?%", written):
        written = float(written[:-1]) / 100
    if not isinstance(written, float) or not 0 < written < 1:
        raise ValueError("must be a share of the time between 0% and 100%, such as 80%")
    return written


def _as_lowercase_list(written: object) -> object:
    items = written if isinstance(written, list | tuple) else [written]
    return [item.lower() if isinstance(item, str) else item for item in items]


_Status = Literal["new", "open", "pending", "solved", "closed"]
_Priority = Literal["low", "normal", "high", "urgent"]
_Share = Annotated[float, BeforeValidator(_read_share), WithJsonSchema({"type": ["string", "number"]})]


class TicketFilter(Section):
    """Each key that is given must match one of its values."""

    status: Annotated[
        tuple[_Status, ...], BeforeValidator(_as_lowercase_list, json_schema_input_type=_Status | list[_Status])
    ] = Field((), description="The ticket's status.")
    priority: Annotated[
        tuple[_Priority, ...], BeforeValidator(_as_lowercase_list, json_schema_input_type=_Priority | list[_Priority])
    ] = Field((), description="The ticket's priority.")
    team: Annotated[tuple[str, ...], OneOrMore] = Field((), description="The ticket's team.")
    assignee: Annotated[tuple[str, ...], OneOrMore] = Field((), description="The ticket's assignee.")


class Timer(Section):
    """Becomes true some time after an event, as long as the ticket matches `while`."""

    after: Duration = Field(description="How much time must pass.")
    since: Literal["customer_message", "agent_message", "created"] = Field(
        "customer_message", description="The event from which it counts."
    )
    during: TicketFilter = Field(TicketFilter(), alias="while", description="It runs while the ticket matches.")


class Calendar(Section):
    """Working hours. With no `hours` it is always open."""

    timezone: Name = Field("UTC", description="An IANA name, such as Europe/Berlin.")
    hours: dict[
        Annotated[str, AfterValidator(_check_days)],
        Annotated[tuple[Annotated[str, AfterValidator(_check_span)], ...], OneOrMore],
    ] = Field(default_factory=dict, description="Spans such as 09:00-17:00, by a day or days such as mon-fri.")
    holidays: Annotated[tuple[Annotated[str, AfterValidator(_check_holiday)], ...], OneOrMore] = Field(
        (), description="Dates, codes of countries or regions, and .ics files."
    )

    def shifts(self) -> list[list[tuple[int, int]]]:
        """For each day from Monday, the shifts that begin on it, in minutes from its midnight. They may overlap."""
        if not self.hours:
            return [[(0, DAY_MINUTES)] for _ in DAYS]
        week: list[set[tuple[int, int]]] = [set() for _ in DAYS]
        for days, spans in self.hours.items():
            for span in spans:
                opens, closes = (int(end[:2]) * 60 + int(end[3:]) for end in span.split("-"))
                for day in weekdays(days):
                    week[day].add((opens, closes if closes > opens else closes + DAY_MINUTES))
        return [sorted(shifts) for shifts in week]

    def dated_holidays(self) -> dict[date, str]:
        """Each listed date with its name, which may be empty."""
        names: dict[date, str] = {}
        for holiday in self.holidays:
            if not names_file(holiday) and not names_region(holiday):
                day = date.fromisoformat(holiday[:10])
                names[day] = names.get(day) or holiday[11:]
        return names


class Sla(Section):
    """Targets in working time. The first SLA whose `when` holds applies."""

    name: Name = Field(description="Its name, which explanations and the audit log show.")
    when: WrittenCondition = Field(ALWAYS, description="The tickets that it applies to. By default, all.")
    calendar: Name | None = Field(None, description="Whose working time counts. Without one, all time counts.")
    first_response: Duration | None = Field(None, description="From the ticket's creation to the first response.")
    next_response: Duration | None = Field(None, description="From a later customer message to the next response.")
    resolution: Duration | None = Field(None, description="From the ticket's creation until it is solved.")
    warn_at: _Share | None = Field(None, description="The share of the time, such as 80%, at which it warns.")
