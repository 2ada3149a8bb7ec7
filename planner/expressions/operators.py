"""Comparison and arithmetic that know times and money. On any other values they are Python's."""

import operator
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from typing import Any

from ticketplan.planner.errors import TemplateError
from ticketplan.planner.expressions.evaluation import RUN, zone_of
from ticketplan.planner.expressions.money import (
    DECIMALS,
    Computed,
    Money,
    read_amount,
    read_money,
    read_number,
    shared_currency,
)
from ticketplan.planner.expressions.times import difference, read_time

_ARITHMETIC: dict[str, tuple[Callable[[Any, Any], Any], Callable[[Decimal, Decimal], Decimal]]] = {
    "+": (operator.add, DECIMALS.add),
    "-": (operator.sub, DECIMALS.subtract),
    "*": (operator.mul, DECIMALS.multiply),
    "/": (operator.truediv, DECIMALS.divide),
}


def calculate(sign: str, left: Any, right: Any) -> Any:
    plain, exact = _ARITHMETIC[sign]
    if amounts := _amounts(left, right):
        return _calculate_money(sign, *amounts, bool(read_money(left)), bool(read_money(right)))
    if sign == "-" and (between := _between(left, right)) is not None:
        return between
    result = plain(left, right)
    if (
        isinstance(result, float)
        and (one := read_number(left)) is not None
        and (other := read_number(right)) is not None
    ):
        return Computed(result, exact(one, other))
    return result


def _calculate_money(sign: str, left: Money, right: Money, left_is_money: bool, right_is_money: bool) -> Any:
    currency = shared_currency(left, right)
    if right_is_money and sign == ("*" if left_is_money else "/"):
        raise TemplateError("money is multiplied and divided by a number")
    value = _ARITHMETIC[sign][1](left.value, right.value)
    if right_is_money and sign == "/":
        return Computed(float(value), value)
    is_sum = sign in "+-"
    places = max(one.places for one, is_money in ((left, left_is_money), (right, right_is_money)) if is_money or is_sum)
    return Money(value, currency).as_json(min(places, 4))


def negate(value: Any) -> Any:
    return calculate("*", value, -1) if isinstance(value, Computed) or read_money(value) else -value


def order(left: Any, right: Any) -> int | None:
    """-1, 0 or 1 for two numbers, amounts or times. None for any other pair."""
    one: Any
    other: Any
    if isinstance(left, str) and isinstance(right, str):
        one, other = _between(left, right), timedelta(0)
    elif amounts := _amounts(left, right):
        shared_currency(*amounts)
        one, other = amounts[0].value, amounts[1].value
    elif (between := _between(left, right)) is not None:
        one, other = between, timedelta(0)
    else:
        one, other = read_number(left), read_number(right)
    if one is None or other is None:
        return None
    sign: int = (one > other) - (one < other)
    RUN.get().note(sign)
    return sign


def compare(holds: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    sign = order(left, right)
    return holds(left, right) if sign is None else holds(sign, 0)


def is_in(value: Any, seq: Any) -> bool:
    is_plain = read_time(value) is None if isinstance(value, str) else isinstance(value, list | tuple)
    if is_plain or not isinstance(seq, list | tuple):
        return value in seq
    return any(compare(operator.eq, value, item) for item in seq)


class Operand:
    """Each side of a comparison is wrapped in one, so that `a < b < c` still stops at the first that fails."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: Any) -> bool:
        return compare(operator.eq, self.value, other.value)

    def __lt__(self, other: "Operand") -> bool:
        return compare(operator.lt, self.value, other.value)

    def __le__(self, other: "Operand") -> bool:
        return compare(operator.le, self.value, other.value)

    def __contains__(self, other: "Operand") -> bool:
        return is_in(other.value, self.value)


def _amounts(left: Any, right: Any) -> tuple[Money, Money] | None:
    """Both as money, if one of them is and the other can be."""
    if (read_money(left) or read_money(right)) and (one := read_amount(left)) and (other := read_amount(right)):
        return one, other
    return None


def _between(left: Any, right: Any) -> timedelta | None:
    if (one := read_time(left)) and (other := read_time(right)):
        return difference(one, other, zone_of(RUN.get().scope))
    return None
