"""Reads the messages between roles. What is not ours is dropped."""

from collections.abc import Iterable
from typing import TypeVar

import structlog
from pydantic_core import from_json

from ticketplan.domain.jobs import Delivery

log = structlog.get_logger()

D = TypeVar("D", bound=Delivery)


def task_arguments(bodies: Iterable[bytes]) -> list[dict[str, object]]:
    """The one argument of each Celery message."""
    found = []
    for body in bodies:
        try:
            found.append(dict(from_json(body)[0][0]))
        except (ValueError, LookupError, TypeError):
            log.warning("foreign_message_dropped", size=len(body))
    return found


def validated(model: type[D], arguments: Iterable[object]) -> list[D]:
    found = []
    for argument in arguments:
        try:
            found.append(model.model_validate(argument))
        except ValueError:
            log.warning("invalid_message_dropped", expected=model.__name__)
    return found
