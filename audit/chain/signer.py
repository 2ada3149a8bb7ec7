"""Signs the chains' new heads, and copies the checkpoints out of Postgres. Any number of signers may run at once."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ticketplan.audit.chain.files import OutsideCopy
from ticketplan.audit.chain.signatures import Checkpoint, Head, PrivateKey, PublicKey, fingerprint, sign
from ticketplan.audit.records.export import escaped
from ticketplan.domain.errors import CheckError, UsageError
from ticketplan.domain.keys import canonical, digest, key_of
from ticketplan.store import audit_checkpoints as checkpoints
from ticketplan.store.database import Database, Transaction

RECORDS_PER_PIECE = 2000
AHEAD = (
    "holds checkpoints that the database does not. Run `ticketplan audit verify`. "
    "If the database was restored or replaced on purpose, `ticketplan restored` accepts that."
)


class KeyNeeded(UsageError):
    pass


@dataclass
class Signed:
    checkpoints: int = 0
    heads: int = 0
    refused: set[str] = field(default_factory=set)
    """The keys of tickets whose chain is broken, or does not extend what was signed before."""


@dataclass(frozen=True)
class Signer:
    database: Database
    key: PrivateKey
    folder: Path
    piece: int = RECORDS_PER_PIECE
    generated: bool = False
    """The key was made for lack of a configured one."""

    def catch_up(self, tenant: str) -> Signed:
        """Sign all that had been committed when this was called."""
        signed = Signed()
        for _ in self.pieces(tenant, signed):
            pass
        return signed

    def pieces(self, tenant: str, signed: Signed) -> Iterator[None]:
        """The same, pausing after each short transaction. It can be abandoned at any pause."""
        copy = OutsideCopy(self.folder, tenant)
        with self.database.transaction(tenant) as transaction:
            self._enrol(transaction)
            sweep = checkpoints.Sweep(transaction)
        try:
            while sweep.more:
                with self.database.transaction(tenant) as transaction:
                    previous = self._previous(transaction, copy)
                    previous = self._sign(transaction, previous, sweep.next_chains(transaction, self.piece), signed)
                yield from self._copy_out(tenant, copy, previous.number if previous else 0)
                yield
        except OSError as error:
            raise UsageError(
                f"Checkpoints cannot be copied to {copy.folder} ({error.strerror}). Check TICKETPLAN_CHECKPOINT_DIR."
            ) from None

    def _enrol(self, transaction: Transaction) -> None:
        """A generated key keeps out of a log with a configured one, whose verifiers would take it for a forger's."""
        public, known = self.key.public_key(), checkpoints.keys(transaction)
        if self.generated:
            # An earlier version signed with configured keys only, and did not list them.
            others = not all(row.generated for row in known) if known else checkpoints.last(transaction)
            if others:
                raise KeyNeeded("Nothing was signed: this log has a key of its own. Set TICKETPLAN_SIGNING_KEY to it.")
        if fingerprint(public) not in {row.fingerprint for row in known}:
            key = checkpoints.SigningKey(fingerprint(public), public.public_bytes_raw(), self.generated)
            checkpoints.add_key(transaction, key)

    def _previous(self, transaction: Transaction, copy: OutsideCopy) -> Checkpoint | None:
        """Signing on top of a doctored history would lend it our signature."""
        last = checkpoints.last(transaction, lock=True)
        number = last.number if last else 0
        if _lost(copy, last) is not None:
            raise CheckError(f"Nothing was signed: {copy.folder} {AHEAD}")
        if last is None:
            return None
        public = self.key.public_key()
        try:
            previous = Checkpoint.read(json.loads(last.body))
            # One from an earlier key cannot be checked here. Verification, which is given every key, does that.
            genuine = previous.key != fingerprint(public) or previous.is_signed_by(public)
            if genuine and (previous.tenant, previous.number) == (transaction.tenant, number):
                return previous
        except (ValueError, AttributeError):
            pass
        raise CheckError(f"Nothing was signed: checkpoint {number} was changed. Run `ticketplan audit verify`.")

    def _sign(
        self,
        transaction: Transaction,
        previous: Checkpoint | None,
        chains: list[checkpoints.UnsignedChain],
        signed: Signed,
    ) -> Checkpoint | None:
        heads = {}
        for chain in chains:
            if head := _extension(transaction.tenant, chain):
                heads[chain.ticket_id] = head
            else:
                signed.refused.add(chain.ticket_id)
        if not heads:
            return previous
        line = sign(self.key, transaction.tenant, previous, list(heads.values()), transaction.now())
        reached = {key: (head.records, head.hash) for key, head in heads.items()}
        checkpoints.add(transaction, line["number"], escaped(canonical(line)), reached)
        signed.checkpoints += 1
        signed.heads += len(heads)
        return Checkpoint.model_validate(line)

    def _copy_out(self, tenant: str, copy: OutsideCopy, last: int) -> Iterator[None]:
        """After the commit, so that the folder is never ahead. What a crash left uncopied is copied the next time."""
        copied = copy.copied(last)
        while copied < last:
            with self.database.transaction(tenant) as transaction:
                rows = checkpoints.after(transaction, copied)
            for row in rows:
                copy.write(row.number, row.body)
            copied = rows[-1].number if rows else last
            yield


def stored_keys(transaction: Transaction) -> list[PublicKey]:
    return [PublicKey.from_public_bytes(row.public_key) for row in checkpoints.keys(transaction)]


def is_ahead(copy: OutsideCopy, transaction: Transaction) -> bool:
    """Whether the database has lost checkpoints that were copied out of it."""
    return first_lost(copy, transaction) is not None


def first_lost(copy: OutsideCopy, transaction: Transaction) -> str | None:
    return _lost(copy, checkpoints.last(transaction, lock=True))


def _lost(copy: OutsideCopy, last: checkpoints.StoredCheckpoint | None) -> str | None:
    if last and (kept := copy.read(last.number)) not in (None, last.body):
        return kept
    return copy.read(last.number + 1 if last else 1)


def _extension(tenant: str, chain: checkpoints.UnsignedChain) -> Head | None:
    """The chain's new head, if an unbroken run of records leads there from the head that was signed last."""
    seq, head, bodies = chain.signed_seq, chain.signed_hash, chain.bodies or []
    if seq and not (bodies and digest(bodies.pop(0)) == head):
        return None
    try:
        for body in bodies:
            record = json.loads(body)
            seq += 1
            if (record["tenant"], record["seq"], record["prev"]) != (tenant, seq, head):
                return None
            head = digest(body)
        if not (bodies and head) or key_of(record["source"], record["ticket"]) != chain.ticket_id:
            return None
        return Head(source=record["source"], ticket=record["ticket"], records=seq, hash=head)
    except (ValueError, KeyError, TypeError):
        return None
