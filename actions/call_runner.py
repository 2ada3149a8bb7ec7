"""Makes a call within its time limit, and turns whatever happens into an outcome that can be stored."""

import json
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from ticketplan.actions.kinds import Call, CallContext
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.sanitiser import clean_json, clean_text

MAX_ANSWER_BYTES = 4 * 1024 * 1024
MAX_KEPT_BYTES = 256 * 1024


class _TimeIsUp(BaseException):
    """Not an Exception, so that a client library's or a plug-in's own handlers let it through."""


def perform(kind: Call, arguments: Any, context: CallContext, *, unknown: bool) -> Outcome:
    """With `unknown`, an earlier try may have worked: read back first, and send again only what is plainly absent."""

    def call() -> Outcome:
        outcome = kind.read_back(arguments, context) if unknown and kind.can_read_back else None
        if outcome is None or (outcome.not_there and kind.idempotent):
            return kind.send(arguments, context)
        return outcome

    return within(context.timeout, call, kind)


def within(seconds: float, call: Callable[[], Outcome], kind: Call) -> Outcome:
    try:
        with nullcontext() if kind.keeps_time else _time_limit(seconds):
            outcome = call()
        return storable(outcome, kind)
    except _TimeIsUp:
        return Outcome.unknown(f"no answer within {seconds:g} s")
    except Exception as error:
        return Outcome.unknown(clean_text(f"{type(error).__name__}: {error}")[:500])


def storable(outcome: Outcome, kind: Call) -> Outcome:
    """Keep only what the action asks to keep."""
    if outcome.status == "pending":
        return outcome if kind.goes_on else Outcome.unknown("a plug-in's outcome cannot be pending")
    if outcome.status != "done":
        return replace(outcome, result=None, reason=clean_text(outcome.reason)[:500])
    try:
        result = clean_json(to_jsonable_python(_kept(outcome.result, kind.keep), fallback=str))
        if len(json.dumps(result)) > MAX_KEPT_BYTES:
            raise ValueError(f"over {MAX_KEPT_BYTES:,} bytes")
    except ValueError as error:
        reason = f"the answer is {error}; name the parts that matter under `keep`"
        # A write has happened all the same, and must not be reported as a failure.
        return Outcome("done", reason=reason) if kind.writes else Outcome.refused(reason)
    return Outcome.done(result)


def _kept(result: Any, keep: tuple[str, ...] | None) -> Any:
    """`customer.email` keeps one key of a nested object; in a list, each item is trimmed."""
    if keep is None:
        return result
    if isinstance(result, list):
        return [_kept(item, keep) for item in result]
    if not isinstance(result, dict):
        # With nothing to keep, a policy can still ask whether there was an answer.
        return None if keep or result is None else {}
    kept = {}
    for name, value in result.items():
        inner = tuple(path.removeprefix(f"{name}.") for path in keep if path.startswith(f"{name}."))
        if name in keep or inner:
            kept[name] = value if name in keep else _kept(value, inner)
    return kept


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """A limit on the whole call. Libraries' own limits are per read, and a dripping server never meets them."""

    def interrupt(*_: object) -> None:
        raise _TimeIsUp

    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
