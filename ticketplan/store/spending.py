"""The tokens that a tenant spends at endpoints, by the day."""

from collections.abc import Sequence
from datetime import date, timedelta

from ticketplan.domain.extraction import Usage
from ticketplan.domain.jobs import Allowance
from ticketplan.store.database import Transaction


def add(transaction: Transaction, spent: Sequence[Usage]) -> None:
    transaction.rows(
        "spending.add",
        input=sum(one.input_tokens for one in spent),
        output=sum(one.output_tokens for one in spent),
        estimated=sum(one.tokens for one in spent if one.estimated),
    )


def allowance(transaction: Transaction) -> Allowance | None:
    """None if the tenant has no budget."""
    today = transaction.row("spending.today")
    return Allowance(day=today.day, limit=today.budget, spent=today.spent) if today.budget else None


def time_without_tokens(transaction: Transaction) -> timedelta:
    today = transaction.row("spending.today")
    return today.time_left if today.budget and today.spent >= today.budget else timedelta()


def tokens_today(transaction: Transaction) -> dict[str, int]:
    today = transaction.row("spending.today")
    return {"spent": today.spent, "estimated": today.estimated}


def by_day(transaction: Transaction, since: date) -> dict[date, dict[str, int]]:
    """The `input` and `output` tokens of each day that has any."""
    return {
        day: {"input": read, "output": written} for day, read, written in transaction.rows("spending.days", since=since)
    }


def wake_waiting(transaction: Transaction) -> None:
    """Work that waits for tomorrow's tokens is due at once."""
    transaction.rows("spending.wake")
