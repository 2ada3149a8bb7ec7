"""Exact amounts. Money is the JSON map {"value": "20.00", "currency": "EUR"}, in which the currency may be absent."""

import math
import re
from decimal import Context, Decimal
from typing import NamedTuple, Self

from ticketplan.planner.errors import TemplateError

DECIMALS = Context(prec=80)
"""Wide enough that no sum or product of two amounts is rounded."""

_DECIMAL = re.compile(r"-?\d{1,20}(\.\d{1,20})?", re.ASCII)
_KEYS = frozenset({"value", "currency"})
_SMALLEST = Decimal("1e-20")


class Computed(float):
    """What arithmetic on floats gave. It prints as that float, and compares and goes on as the exact result."""

    __slots__ = ("exact",)
    exact: Decimal

    def __new__(cls, binary: float, exact: Decimal) -> Self:
        number = super().__new__(cls, binary)
        number.exact = exact
        return number


class Money(NamedTuple):
    value: Decimal
    currency: str | None = None

    def as_json(self, places: int = 2) -> dict[str, str]:
        """Zeros after that many places are left out."""
        value = self.value.quantize(_SMALLEST, context=DECIMALS)
        whole, _, fraction = f"{value if value else abs(value):f}".partition(".")
        spelt = f"{whole}.{fraction.rstrip('0').ljust(places, '0')}".rstrip(".")
        return {"value": spelt} | ({"currency": self.currency} if self.currency else {})

    @property
    def places(self) -> int:
        return max(0, -int(self.value.as_tuple().exponent))


def read_number(value: object) -> Decimal | None:
    """A float counts as the digits that JSON wrote for it."""
    if isinstance(value, Computed):
        return value.exact
    if isinstance(value, float):
        return Decimal(repr(value)) if math.isfinite(value) else None
    return Decimal(value) if type(value) is int else None


def read_money(value: object) -> Money | None:
    if type(value) is not dict or not value.keys() <= _KEYS:
        return None
    written, currency = value.get("value"), value.get("currency")
    if not isinstance(currency, str | None):
        return None
    amount = _read_digits(written) if isinstance(written, str) or not currency else read_number(written)
    return None if amount is None else Money(amount, currency.upper() if currency else None)


def read_amount(value: object) -> Money | None:
    """What may stand beside money: money, a number, or digits as text, which is how many APIs give prices."""
    amount = _read_digits(value) if isinstance(value, str) else read_number(value)
    return read_money(value) if amount is None else Money(amount)


def shared_currency(left: Money, right: Money) -> str | None:
    if left.currency and right.currency and left.currency != right.currency:
        raise TemplateError("two amounts are in different currencies")
    return left.currency or right.currency


def _read_digits(text: object) -> Decimal | None:
    return Decimal(text) if isinstance(text, str) and _DECIMAL.fullmatch(text) else None
