"""Remembers which examples were erased, so that publishing a policy's files again does not bring them back."""

from collections.abc import Callable, Iterable

from ticketplan.domain.examples import examples_in, without_examples
from ticketplan.domain.keys import key_of
from ticketplan.planner.policy.model import Policy
from ticketplan.store.database import Transaction, as_keys


def note_erased(transaction: Transaction, texts: Iterable[str]) -> None:
    transaction.rows("examples.note_erased", keys=as_keys(map(key_of, texts)))


def erased_test(transaction: Transaction) -> Callable[[str], bool] | None:
    """Tells whether a text is an erased example. None if the tenant has none."""
    keys = {row.key for row in transaction.rows("examples.erased")}
    return (lambda text: key_of(text) in keys) if keys else None


def without_erased(transaction: Transaction, policy: Policy) -> Policy:
    """One that is stored already has lost them there, and keeps its hash."""
    if not (is_erased := erased_test(transaction)) or transaction.row("policies.document", hash=policy.hash):
        return policy
    document = policy.canonical()
    erased = set(filter(is_erased, examples_in(document)))
    return Policy.from_canonical(without_examples(document, erased)) if erased else policy


def last_erased(transaction: Transaction) -> int:
    """A number that grows with each erased example."""
    return transaction.value(int, "examples.last_erased")
