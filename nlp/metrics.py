"""What the models cost."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from tickets.errors import Outage, Unreadable
from tickets.extraction import Usage
from tickets.metering import counter, histogram

Backend = Literal["embedded", "endpoint"]


class Meters:
    def __init__(self) -> None:
        backend = get_args(Backend)
        self.seconds = histogram("model_seconds", "Calls to a model. The embedded one reads a batch.", backend=backend)
        self.tokens = counter("model_tokens", "Tokens.", backend=backend, direction=("input", "output"))
        self.errors = counter("model_errors", "Failed calls.", backend=backend, error=("outage", "unreadable"))


@cache
def meters() -> Meters:
    return Meters()


@dataclass
class Bill:
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0

    @property
    def usage(self) -> Usage:
        milliseconds = round(self.seconds * 1000)
        return Usage(input_tokens=self.input_tokens, output_tokens=self.output_tokens, milliseconds=milliseconds)


@contextmanager
def metered(backend: Backend) -> Iterator[Bill]:
    """One call to a model. Tokens that were put on the bill count even if the answer is of no use."""
    bill, started = Bill(), time.monotonic()
    try:
        yield bill
    except (Outage, Unreadable) as error:
        meters().errors.labels(backend, "outage" if isinstance(error, Outage) else "unreadable").inc()
        raise
    finally:
        bill.seconds = time.monotonic() - started
        meters().seconds.labels(backend).observe(bill.seconds)
        meters().tokens.labels(backend, "input").inc(bill.input_tokens)
        meters().tokens.labels(backend, "output").inc(bill.output_tokens)
