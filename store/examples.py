"""Remembers which examples were erased, so that publishing a policy's files again does not bring them back."""

from collections.abc import Iterable

from planner.policy import Policy
from store.database import Transaction, as_keys
from tickets.examples import examples_in, without_examples
from tickets.keys import key_of


def note_erased(transaction: Transaction, texts: Iterable[str]) -> None:
    transaction.rows("examples.note_erased", keys=as_keys(map(key_of, texts)))


def without_erased(transaction: Transaction, policy: Policy) -> Policy:
    """One that is stored already has lost them there, and keeps its hash."""
    keys = {row.key for row in transaction.rows("examples.erased")}
    if not keys or transaction.row("policies.document", hash=policy.hash):
        return policy
    document = policy.canonical()
    erased = {text for text in examples_in(document) if key_of(text) in keys}
    return Policy.from_canonical(without_examples(document, erased)) if erased else policy
