"""When time alone will next change an expression's value.

Only `days_ago` reads the clock, so a value can change only at midnight. The value itself may come back to what it was,
as `days_ago == 3` does. But a count of days passes each number that it is compared with only once, so the first day on
which any comparison comes out differently can be found by bisection.
"""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from functools import cache

from ticketplan.planner.errors import TemplateError
from ticketplan.planner.expressions.evaluation import Scope, today_of, zone_of
from ticketplan.planner.expressions.evaluator import compile_source, traced
from ticketplan.planner.policy.values import Value, among

_HORIZON_DAYS = 4096
_ROUNDS = 16


def reads_the_clock(expr: str) -> bool:
    try:
        return compile_source(expr, True).memo.reads_the_clock
    except TemplateError:
        return False


def next_change(expr: str, scope: Scope, values: Sequence[Value] = (False, True)) -> datetime | None:
    """When it next gives another of `values`, or starts or ceases to give one. None if not within eleven years."""
    if not reads_the_clock(expr):
        return None
    memo = compile_source(expr, True).memo
    key = memo.digest(scope, values)
    found = memo.values.get(key)
    if found is None:
        memo.keep(key, found := _search(expr, scope, values) or False)
    return found if isinstance(found, datetime) else None


def _search(expr: str, scope: Scope, values: Sequence[Value]) -> datetime | None:
    today, zone = today_of(scope), zone_of(scope)

    def midnight(days: int) -> datetime:
        return datetime.combine(today + timedelta(days=days), time(), zone).astimezone(UTC)

    @cache
    def outcome(days: int) -> tuple[object, list[object]]:
        value, trace = traced(expr, {**scope, "now": midnight(days).isoformat()})
        if type(value) is int:
            trace += [value > one for one in values if type(one) is int]
        return value if isinstance(value, str) or among(value, values) else None, trace

    def first_unlike(start: int) -> int:
        return bisect_left(range(_HORIZON_DAYS), True, start, key=lambda days: outcome(days) != outcome(start))

    days = 0
    for _ in range(_ROUNDS):
        if outcome(days) == outcome(_HORIZON_DAYS):
            return None
        days = first_unlike(days)
        if outcome(days)[0] != outcome(0)[0]:
            break
    # If the rounds ran out, the ticket wakes for nothing, and the search goes on from there.
    return midnight(days)
