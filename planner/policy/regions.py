"""Time zones and public holidays, by the names that a calendar gives them."""

from contextlib import suppress
from datetime import UTC, date, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from ticketplan.planner.errors import nearest, quoted, unknown

# These differ from one machine to the next, so workers would disagree.
_MACHINE_ZONES = {"localtime", "posixrules"}


@lru_cache(maxsize=1024)
def time_zone(name: str) -> tzinfo:
    """In any letter case. Raises ValueError, naming the nearest one."""
    if name.upper() == "UTC":
        return UTC
    if name.lower() not in _MACHINE_ZONES:
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            return ZoneInfo(name)
    zones = sorted(available_timezones() - _MACHINE_ZONES)
    close = nearest(name, zones, cutoff=0.8)
    if close and close.casefold() == name.casefold():
        return ZoneInfo(close)
    cities = {zone.rpartition("/")[2]: zone for zone in zones if "/" in zone and not zone.startswith("Etc/")}
    if not close and (city := nearest(name.rpartition("/")[2], cities, cutoff=0.7)):
        close = cities[city]
    advice = f"Did you mean '{close}'?" if close else "Give a name such as Europe/Berlin or UTC."
    raise ValueError(f"unknown time zone {quoted(name)}. {advice}")


@lru_cache(maxsize=1024)
def region(code: str) -> tuple[str, str | None]:
    """The country and subdivision of `DE` or `de-by`. Raises ValueError, naming the nearest one."""
    import holidays
    from holidays.registry import EntityLoader

    country, _, part = code.upper().partition("-")
    countries = list(EntityLoader.get_country_codes())
    if country not in countries:
        raise ValueError(unknown("country", country, countries, "(use its ISO 3166 code)"))
    if not part:
        return country, None
    parts = {name.upper(): name for name in holidays.country_holidays(country).subdivisions}
    if not parts:
        raise ValueError(f"no subdivision of {country} has holidays of its own. Write {country}.")
    if part not in parts:
        raise ValueError(unknown("subdivision", code, [f"{country}-{name}" for name in parts.values()]))
    return country, parts[part]


@lru_cache(maxsize=4096)
def public_holidays(code: str, year: int) -> dict[date, str]:
    """With the days that are taken off in their place, and without observances. Do not change the result."""
    import holidays

    country, part = region(code)
    # With no language, the names would follow each machine's locale.
    return dict(holidays.country_holidays(country, subdiv=part, years=year, language="en_US"))
