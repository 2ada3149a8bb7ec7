"""Holds a log against its checkpoints: those that it carries, and those that were kept outside."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from ticketplan.audit.chain.signatures import Checkpoint, PublicKey, fingerprint
from ticketplan.audit.records.reader import Line, Problems
from ticketplan.domain.keys import key_of, timestamp

# A checkpoint is dated a moment before it commits. An export from that moment holds its records but not itself.
_TIME_TO_COMMIT = timedelta(minutes=2)
_END_OF_TIME = "9999-99"

_TABLES = """
CREATE TABLE records (key TEXT, seq INTEGER, hash TEXT, PRIMARY KEY (key, seq)) WITHOUT ROWID;
CREATE TABLE checkpoints (number INTEGER PRIMARY KEY, hash TEXT, prev TEXT, time TEXT, tenant TEXT, stored INTEGER);
CREATE TABLE signed (key TEXT, seq INTEGER, number INTEGER, ticket TEXT, hash TEXT,
                     PRIMARY KEY (key, seq, number)) WITHOUT ROWID;
"""

# For each ticket, the first signed head that the log contradicts, and the first that it lacks.
_UNMATCHED = """
SELECT s.key, s.ticket, s.seq, min(s.number), c.time, r.hash IS NULL AS lacking,
       (SELECT coalesce(max(seq), 0) FROM records WHERE key = s.key)
FROM signed s JOIN checkpoints c USING (number) LEFT JOIN records r ON r.key = s.key AND r.seq = s.seq
WHERE r.hash IS NOT s.hash GROUP BY s.key, lacking
"""

_UNSIGNED = """
SELECT count(*) FROM records r WHERE seq > (
    SELECT coalesce(max(s.seq), 0) FROM signed s JOIN records h USING (key, seq, hash) WHERE s.key = r.key)
"""


@dataclass
class Coverage:
    """What the signatures vouch for. With no public key, that is nothing."""

    exported_at: str | None = None
    """As the manifest says. Nobody signs that."""
    checkpoints: int = 0
    """How many had their signature checked."""
    outside_checkpoints: int = 0
    signed_until: str | None = None
    """The log holds all that had been signed by this time."""
    unsigned_records: int = 0
    later_checkpoints: int = 0
    """They were signed after the export was made."""
    later_tickets: int = 0
    """Tickets of which those hold records that the export does not."""
    newest_checkpoint: str | None = None


class Witness:
    def __init__(self, scratch: sqlite3.Connection, keys: Sequence[PublicKey], problems: Problems) -> None:
        self._scratch = scratch
        self._keys = {fingerprint(key): key for key in keys}
        self._problems = problems
        self._strange_keys: set[str] = set()
        self._last_stored = 0
        self._last_outside: int | None = None
        self._coverage = Coverage()
        scratch.executescript(_TABLES)

    def take_record(self, key: str, seq: int, record_hash: str) -> None:
        self._scratch.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", [key, seq, record_hash])

    def take_stored(self, line_number: int, line: Line) -> None:
        try:
            checkpoint = Checkpoint.read(line)
        except ValueError:
            self._last_stored += 1
            self._problems.add(f"checkpoint {self._last_stored} was changed", line=line_number)
            return
        if disorder := _disorder(self._last_stored, checkpoint.number):
            self._problems.add(disorder, line=line_number)
        self._last_stored = max(self._last_stored, checkpoint.number)
        if fault := self._take(checkpoint, stored=True):
            self._problems.add(fault, line=line_number)

    def take_outside(self, place: str, text: str) -> None:
        """The outside copy may begin anywhere: each checkpoint vouches for all before it."""
        try:
            checkpoint = Checkpoint.read(json.loads(text))
        except (ValueError, AttributeError, RecursionError):
            self._problems.add(f"{place}: this is not a checkpoint, or it was changed")
            return
        if self._last_outside and (disorder := _disorder(self._last_outside, checkpoint.number)):
            self._problems.add(f"{place}: {disorder}")
        self._last_outside = max(self._last_outside or 0, checkpoint.number)
        self._coverage.outside_checkpoints += 1
        if fault := self._take(checkpoint, stored=False):
            self._problems.add(f"{place}: {fault}")

    def _take(self, checkpoint: Checkpoint, *, stored: bool) -> str | None:
        number = checkpoint.number
        if self._keys and checkpoint.key not in self._keys:
            if checkpoint.key in self._strange_keys:
                return None
            self._strange_keys.add(checkpoint.key)
            given = ", ".join(self._keys)
            return f"checkpoint {number} was signed by the key {checkpoint.key[:16]}, and the key given is {given}"
        if self._keys and not checkpoint.is_signed_by(self._keys[checkpoint.key]):
            return f"checkpoint {number} is forged: its signature does not match"
        if known := self._scratch.execute("SELECT hash FROM checkpoints WHERE number = ?", [number]).fetchone():
            self._scratch.execute("UPDATE checkpoints SET stored = stored OR ? WHERE number = ?", [stored, number])
            return None if known[0] == checkpoint.hash else f"there are two different checkpoints numbered {number}"
        row = [number, checkpoint.hash, checkpoint.prev, checkpoint.time, checkpoint.tenant, stored]
        self._scratch.execute("INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, ?)", row)
        heads = ((key_of(h.source, h.ticket), h.records, number, h.ticket, h.hash) for h in checkpoint.heads)
        self._scratch.executemany("INSERT OR REPLACE INTO signed VALUES (?, ?, ?, ?, ?)", heads)
        return None

    def judge(self, tenant: object, manifest: Line, newest_record: str, *, current: bool) -> Coverage:
        coverage, listed = self._coverage, manifest.get("checkpoints", 0)
        if isinstance(manifest.get("time"), str):
            coverage.exported_at = manifest["time"]
        if manifest and listed != self._last_stored:
            lacking = isinstance(listed, int) and listed > self._last_stored
            problem = f"checkpoint {self._last_stored + 1} is missing: " if lacking else ""
            self._problems.add(f"{problem}the manifest counts {listed} checkpoints, and there are {self._last_stored}")
        # A log is at least as young as anything in it, whatever its manifest claims. No date excuses nothing.
        newest_stored = self._one("SELECT coalesce(max(time), '') FROM checkpoints WHERE stored")
        taken = _END_OF_TIME if current else max(coverage.exported_at or _END_OF_TIME, newest_record, newest_stored)
        taken = taken.encode(errors="replace").decode()
        self._check_links(tenant, taken)
        first_unmatched = self._check_heads(taken)
        coverage.unsigned_records = self._one(_UNSIGNED if self._keys else "SELECT count(*) FROM records")
        if self._keys:
            coverage.checkpoints = self._one("SELECT count(*) FROM checkpoints")
            coverage.later_checkpoints = self._one("SELECT count(*) FROM checkpoints WHERE time > ?", taken)
            coverage.newest_checkpoint = self._one("SELECT max(time) FROM checkpoints")
            coverage.signed_until = self._one("SELECT max(time) FROM checkpoints WHERE number < ?", first_unmatched)
        return coverage

    def _check_links(self, tenant: object, taken: str) -> None:
        last, last_hash, strangers, removed = 0, None, 0, 0
        for number, own_hash, prev, time, owner, stored in self._scratch.execute("SELECT * FROM checkpoints"):
            if owner != tenant and (strangers := strangers + 1) == 1:
                self._problems.add(f"checkpoint {number} belongs to the tenant {owner}, and the log does not")
            if number == last + 1 and prev != last_hash:
                self._problems.add(f"checkpoint {number} does not follow from the one before it")
            elif number > max(last, self._last_stored) + 1:
                self._problems.add(f"checkpoint {max(last, self._last_stored) + 1} is missing")
            if not stored and number > self._last_stored and _committed_by(time) < taken and not removed:
                removed = number
                self._problems.add(f"checkpoint {number} of {time} was removed from the log")
            last, last_hash = number, own_hash

    def _check_heads(self, taken: str) -> int:
        """Gives the number of the first checkpoint that the log does not bear out."""
        first = 2**62
        for _, ticket, seq, number, time, lacking, length in self._scratch.execute(_UNMATCHED):
            first = min(first, number)
            signed = f"checkpoint {number} of {time}"
            if not lacking:
                problem = f"the chain was rewritten at or before this record: it is not what {signed} holds"
                self._problems.add(problem, ticket=ticket, seq=seq)
            elif time > taken:
                self._coverage.later_tickets += 1
            elif not length:
                self._problems.add(f"this ticket was removed: {signed} holds it", ticket=ticket, seq=1)
            else:
                problem = f"this record is missing: {signed} holds {seq} records of the ticket"
                self._problems.add(problem, ticket=ticket, seq=min(seq, length + 1))
        return first

    def _one(self, statement: str, *parameters: object) -> Any:
        return self._scratch.execute(statement, parameters).fetchone()[0]


def _disorder(last: int, number: int) -> str | None:
    if number > last + 1:
        return f"checkpoint {last + 1} is missing or moved"
    return f"checkpoint {number} is out of order or repeated" if number <= last else None


def _committed_by(time: str) -> str:
    try:
        return timestamp(datetime.fromisoformat(time) + _TIME_TO_COMMIT)
    except (ValueError, OverflowError):
        return time
