"""What a check found."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from ticketplan.domain.errors import TicketplanError
from ticketplan.planner.errors import PolicyError


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "warning", "wrong"]
    detail: str = ""
    """What is wrong, and what to do."""


def wrong(detail: str) -> Finding:
    return Finding("", "wrong", detail)


def warning(detail: str) -> Finding:
    return Finding("", "warning", detail)


def fine(detail: str) -> Finding:
    return Finding("", "ok", detail)


def checked(check: str, look: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    """At least one finding. Ticketplan's own errors already say what to do."""
    found: list[Finding] = []
    try:
        found.extend(look())
    except (TicketplanError, PolicyError) as error:
        found.append(wrong(str(error)))
    yield from (one._replace(check=check) for one in found or [fine("")])
