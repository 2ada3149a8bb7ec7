"""What the models cost."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from ticketplan.domain.errors import AccountError, OutageError, UnreadableError
from ticketplan.domain.extraction import Usage
from ticketplan.telemetry.instruments import counter, histogram

Backend = Literal["embedded", "endpoint", "fallback", "judge"]


class Meters:
    def __init__(self) -> None:
        backend = get_args(Backend)
        self.seconds = histogram("model_seconds", "Calls to a model. The embedded one reads a batch.", backend=backend)
        self.tokens = counter("model_tokens", "Tokens.", backend=backend, direction=("input", "output"))
        self.errors = counter(
            "model_errors", "Failed calls.", backend=backend, error=("outage", "account", "unreadable")
        )
        self.repairs = counter("model_repairs", "Answers that were asked for a second time.")
        self.over_budget = counter("over_budget", "Requests that a tenant's token budget kept from an endpoint.")
        verdicts = ("quoted", "supported", "unsupported", "unanswerable")
        self.drafts = counter("drafts", "Drafted replies.", verdict=verdicts)


@cache
def meters() -> Meters:
    return Meters()


@dataclass
class Bill:
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    seconds: float = 0

    @property
    def usage(self) -> Usage:
        return Usage(
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            milliseconds=round(self.seconds * 1000),
            estimated=self.estimated,
        )


@contextmanager
def metered(backend: Backend) -> Iterator[Bill]:
    """One call to a model. Tokens that were put on the bill count even if the answer is of no use."""
    bill, started = Bill(), time.monotonic()
    try:
        yield bill
    except (OutageError, UnreadableError) as error:
        away = "account" if isinstance(error, AccountError) else "outage"
        meters().errors.labels(backend, away if isinstance(error, OutageError) else "unreadable").inc()
        raise
    finally:
        bill.seconds = time.monotonic() - started
        meters().seconds.labels(backend).observe(bill.seconds)
        meters().tokens.labels(backend, "input").inc(bill.input_tokens)
        meters().tokens.labels(backend, "output").inc(bill.output_tokens)
