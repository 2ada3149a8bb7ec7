"""The filters and tests that Jinja lacks, and those of its own that have to know times and money."""

import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, pass_environment
from jinja2 import filters as jinja

from ticketplan.planner.errors import TemplateError
from ticketplan.planner.expressions.addresses import same_address
from ticketplan.planner.expressions.evaluation import BINARY_SUMS, RUN, today_of, zone_of
from ticketplan.planner.expressions.money import DECIMALS, Computed, Money, read_amount, read_money
from ticketplan.planner.expressions.operators import Operand, calculate, compare, is_in, negate, order
from ticketplan.planner.expressions.times import day_of, read_time

if TYPE_CHECKING:
    from babel import Locale

_ROUNDINGS = {"common": ROUND_HALF_UP, "ceil": ROUND_CEILING, "floor": ROUND_FLOOR}
_LONGEST_DATE_FORMAT = 100


def _days_ago(value: Any) -> int:
    run = RUN.get()
    days = (today_of(run.scope) - _day(value)).days
    run.note((days > 0) - (days < 0))
    return days


def _add_days(value: Any, days: int) -> str:
    return (_day(value) + timedelta(days=operator.index(days))).isoformat()


def _date(value: Any, format: str = "long") -> str:
    from babel.dates import format_date

    if len(format) > _LONGEST_DATE_FORMAT or "%" in format:
        raise TemplateError("date takes short, medium, long, full or a pattern such as 'd MMMM'")
    return format_date(_day(value), format, _locale(RUN.get().scope.get("language")))


def _money(value: Any, currency: str | None = None) -> str:
    """`currency` is for an amount that names none."""
    from babel.numbers import format_currency, format_decimal, get_currency_precision

    amount, locale = read_amount(value), _locale(RUN.get().scope.get("language"))
    if amount is None:
        raise TemplateError("money was given something that is no amount")
    if currency := amount.currency or (currency and currency.upper()):
        return format_currency(_rounded(amount.value, get_currency_precision(currency)), currency, locale=locale)
    return format_decimal(_rounded(amount.value, 2), "#,##0.00", locale)


def _day(value: Any) -> date:
    if (time := read_time(value)) is None:
        raise TemplateError("a value is not a date such as 2026-03-27, nor a time such as 2026-03-27T09:30:00Z")
    return day_of(time, zone_of(RUN.get().scope))


@functools.lru_cache(maxsize=256)
def _locale(language: str | None) -> "Locale":
    from babel import Locale, UnknownLocaleError

    code = (language or "en").replace("-", "_")
    for name in (code, code.partition("_")[0]):
        try:
            return Locale.parse(name)
        except (UnknownLocaleError, ValueError):
            continue
    return Locale("en")


def _rounded(value: Decimal, places: int, method: str = "common") -> Decimal:
    return value.quantize(Decimal(1).scaleb(-places), _ROUNDINGS[method], DECIMALS)


def _round(value: Any, precision: int = 0, method: Any = "common") -> Any:
    if money := read_money(value):
        return Money(_rounded(money.value, precision, method), money.currency).as_json(max(precision, 0))
    return jinja.do_round(value, precision, method)


def _abs(value: Any) -> Any:
    if isinstance(value, Computed) or read_money(value):
        return negate(value) if order(value, 0) == -1 else value
    return abs(value)


def _of_amount(convert: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(convert)
    def converted(value: Any, *args: Any, **kwargs: Any) -> Any:
        return convert(money.value if (money := read_money(value)) else value, *args, **kwargs)

    return converted


@pass_environment
def _sum(environment: Environment, iterable: Iterable[Any], attribute: Any = None, start: Any = 0) -> Any:
    items = list(map(jinja.make_attrgetter(environment, attribute), iterable))
    if any(map(read_money, (start, *items))):
        return functools.reduce(functools.partial(calculate, "+"), (start, *items), Money(Decimal(0)).as_json(0))
    if not isinstance(start, int | float):
        raise TemplateError("sum adds only numbers and money")
    binary = sum(items, start)
    total = functools.reduce(functools.partial(calculate, "+"), items, start)
    if not isinstance(total, Computed):
        return binary
    return Computed(binary if RUN.get().scope.get(BINARY_SUMS) else float(total.exact), total.exact)


def _sort_key(environment: Environment, items: list[Any], attribute: Any) -> Callable[[Any], Operand] | None:
    """None unless they are ordered by money or by time."""
    key = jinja.make_attrgetter(environment, attribute)
    keys = list(map(key, items))
    if any(map(read_money, keys)) or (keys and all(map(read_time, keys))):
        return lambda item: Operand(key(item))
    return None


def _extreme(pick: Callable[..., Any], usual: Callable[..., Any]) -> Callable[..., Any]:
    @pass_environment
    def extreme(environment: Environment, value: Any, case_sensitive: bool = False, attribute: Any = None) -> Any:
        key = _sort_key(environment, list(value), attribute)
        return pick(value, key=key) if key else usual(environment, value, case_sensitive, attribute)

    return extreme


@pass_environment
def _sort(
    environment: Environment, value: Any, reverse: bool = False, case_sensitive: bool = False, attribute: Any = None
) -> list[Any]:
    if key := _sort_key(environment, list(value), attribute):
        return sorted(value, key=key, reverse=reverse)
    return jinja.do_sort(environment, value, reverse, case_sensitive, attribute)


@pass_environment
def _unique(environment: Environment, value: Any, case_sensitive: bool = False, attribute: Any = None) -> Iterator[Any]:
    """Jinja's own cannot tell records apart."""
    key = jinja.make_attrgetter(environment, attribute, None if case_sensitive else jinja.ignore_case)
    seen = set()
    for item in value:
        if (frozen := _frozen(key(item))) not in seen:
            seen.add(frozen)
            yield item


def _frozen(value: Any) -> Any:
    if isinstance(value, Mapping):
        return frozenset((key, _frozen(item)) for key, item in value.items())
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _values(value: Mapping[str, Any]) -> list[Any]:
    return list(value.values())


def _zip(value: Any, other: Any, *more: Any) -> list[list[Any]]:
    lists = (value, other, *more)
    if not all(isinstance(one, list | tuple) and len(one) == len(value) for one in lists):
        raise TemplateError("zip pairs lists of the same length")
    return [list(row) for row in zip(*lists, strict=True)]


def _flatten(value: list[Any]) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise TemplateError("flatten takes a list")
    return [inner for item in value for inner in (item if isinstance(item, list | tuple) else [item])]


def _contains(value: Any, item: Any) -> bool:
    return is_in(item, value)


OWN_FILTERS: dict[str, Callable[..., Any]] = {
    "abs": _abs,
    "add_days": _add_days,
    "date": _date,
    "days_ago": _days_ago,
    "flatten": _flatten,
    "float": _of_amount(jinja.do_float),
    "int": _of_amount(jinja.do_int),
    "max": _extreme(max, jinja.do_max),
    "min": _extreme(min, jinja.do_min),
    "money": _money,
    "round": _round,
    "sort": _sort,
    "sum": _sum,
    "unique": _unique,
    "values": _values,
    "zip": _zip,
}
_COMPARISONS = {
    operator.eq: ("==", "eq", "equalto"),
    operator.ne: ("!=", "ne"),
    operator.gt: (">", "gt", "greaterthan"),
    operator.ge: (">=", "ge"),
    operator.lt: ("<", "lt", "lessthan"),
    operator.le: ("<=", "le"),
}
OWN_TESTS: dict[str, Callable[..., bool]] = {
    **{name: functools.partial(compare, holds) for holds, names in _COMPARISONS.items() for name in names},
    "in": is_in,
    "contains": _contains,
    "same_address": same_address,
}
