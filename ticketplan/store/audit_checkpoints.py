"""The signed checkpoints, their public keys, and the cursor from which the signer reads on."""

import uuid
from collections.abc import Mapping
from typing import NamedTuple

from ticketplan.store.database import Transaction

_ANY_TXID = str(2**64 - 1)


class StoredCheckpoint(NamedTuple):
    number: int
    body: str


class SigningKey(NamedTuple):
    fingerprint: str
    public_key: bytes
    generated: bool


class UnsignedChain(NamedTuple):
    ticket_id: str
    signed_seq: int
    signed_hash: str | None
    bodies: list[str] | None
    """The record that should be the signed head, and those after it."""


class Sweep:
    """One pass over the records that are new since the last.

    Transactions commit out of order. So a pass reads all that it can see from the cursor on, and then moves the
    cursor only as far as the oldest transaction that was running when it began.
    """

    def __init__(self, transaction: Transaction) -> None:
        span = transaction.row("checkpoints.span")
        # With no cursor, records may come from another cluster, whose numbers say nothing about this one's.
        self._below, self._settled = span.unborn if span.reached else _ANY_TXID, span.settled
        self._place = {"txid": span.reached or "0", "ticket": str(uuid.UUID(int=0)), "seq": 0}
        self.more = True

    def next_chains(self, transaction: Transaction, limit: int) -> list[UnsignedChain]:
        """Those that the next records lie on. Sign them in this transaction, since the last piece moves the cursor."""
        rows = transaction.rows("checkpoints.feed", below=self._below, limit=limit, **self._place)
        self.more = len(rows) == limit
        if rows:
            self._place = {"txid": rows[-1].txid, "ticket": rows[-1].ticket_id, "seq": rows[-1].seq}
        if self._place["seq"] and not self.more:
            transaction.rows("checkpoints.advance", reached=self._settled)
        reach = {row.ticket_id: row.seq for row in sorted(rows, key=lambda row: row.seq)}
        return rows and transaction.rows("checkpoints.unsigned", tickets=list(reach), seqs=list(reach.values()))


def last(transaction: Transaction, *, lock: bool = False) -> StoredCheckpoint | None:
    """With `lock`, no other signer adds one until the transaction ends."""
    if lock:
        transaction.rows("checkpoints.lock")
    return transaction.first(StoredCheckpoint, "checkpoints.last")


def after(transaction: Transaction, number: int) -> list[StoredCheckpoint]:
    """Only the next few, since each may hold thousands of heads."""
    return transaction.rows("checkpoints.after", number=number, limit=20)


def add(transaction: Transaction, number: int, body: str, heads: Mapping[str, tuple[int, str]]) -> None:
    """`heads` has the length and the hash of each chain that it signs, by the ticket's key."""
    seqs, hashes = map(list, zip(*heads.values(), strict=True))
    transaction.rows("checkpoints.add", number=number, body=body, tickets=list(heads), seqs=seqs, hashes=hashes)


def keys(transaction: Transaction) -> list[SigningKey]:
    return transaction.rows("checkpoints.keys")


def add_key(transaction: Transaction, key: SigningKey) -> None:
    transaction.rows("checkpoints.add_key", **key._asdict())
