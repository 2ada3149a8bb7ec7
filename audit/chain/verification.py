"""Checks an export's chains, manifest and checkpoints, in constant memory."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from ticketplan.audit.chain.coverage import Coverage, Witness
from ticketplan.audit.chain.signatures import PublicKey
from ticketplan.audit.records.entries import FORMAT
from ticketplan.audit.records.reader import ErasedPolicies, Line, Problems, hashes_to, numbered, policy_is_intact
from ticketplan.domain.keys import key_of

_SECTIONS = ("policy", "record", "checkpoint", "manifest")
_LONGEST_CHAIN = 2**31


@dataclass
class Verification:
    records: int = 0
    tickets: int = 0
    problems: Problems = field(default_factory=Problems)
    coverage: Coverage = field(default_factory=Coverage)
    with_text: bool = True


@dataclass
class _Chain:
    source: str
    ticket: str
    key: str
    seq: int = 0
    head: str | None = None
    bare: list[tuple[int, int]] = field(default_factory=list)
    """Line and number of each record that lacks its attachment and that no erasure has explained yet."""


def verify(
    lines: Iterable[str | bytes],
    keys: Sequence[PublicKey] = (),
    outside: Iterable[tuple[str, str]] = (),
    *,
    current: bool = False,
) -> Verification:
    """`outside` gives the place and the text of each checkpoint that was kept apart from the log. It is read first.

    `current` says that the lines are newer than all of those, as the database's own are.
    """
    # An unnamed SQLite database lives in a temporary file, which keeps the chains' hashes out of memory.
    with closing(sqlite3.connect("")) as scratch:
        verifier = _Verifier(scratch, keys)
        for place, text in outside:
            verifier.witness.take_outside(place, text)
        return verifier.check(lines, current)


def verify_chain(records: Sequence[Mapping[str, Any]], head: Line, policies: Iterable[str]) -> Problems:
    """One ticket's records against its head, as a manifest would give that. `policies` are the stored ones' hashes."""
    with closing(sqlite3.connect(":memory:")) as scratch:
        return _Verifier(scratch, ()).check_chain(records, head, policies)


class _Verifier:
    def __init__(self, scratch: sqlite3.Connection, keys: Sequence[PublicKey]) -> None:
        self.result = Verification()
        self.problems = self.result.problems
        self.witness = Witness(scratch, keys, self.problems)
        self.scratch = scratch
        self.chain: _Chain | None = None
        self.policies: dict[str, int] = {}
        self.erased_policies = ErasedPolicies()
        self.tenant: object = None
        self.section = 0
        self.section_line = 0
        self.parts = 0
        self.newest = ""
        self.summary: Line | None = None
        self.unexplained = Problems()
        self.has_text = False
        scratch.execute("CREATE TABLE heads (key TEXT PRIMARY KEY, ticket TEXT, seq INTEGER, hash TEXT)")

    def check(self, lines: Iterable[str | bytes], current: bool) -> Verification:
        for number, line in numbered(lines, self.problems):
            # Only a record has a number on a chain, whatever a changed `kind` claims.
            kind = line.get("kind") if line.get("kind") in _SECTIONS and "seq" not in line else "record"
            self._in_order(number, line, str(kind))
            if kind == "policy":
                self._policy(number, line)
            elif kind == "checkpoint":
                self.witness.take_stored(number, line)
            elif kind == "manifest":
                self._manifest(number, line)
            else:
                self._record(number, line)
        self._close_chain()
        self.erased_policies.finish(self.problems)
        self._finish()
        summary = self.summary or {}
        self.result.coverage = self.witness.judge(self.tenant, summary, self.newest, current=current)
        return self.result

    def check_chain(self, records: Sequence[Mapping[str, Any]], head: Line, policies: Iterable[str]) -> Problems:
        self.policies = dict.fromkeys(policies, 0)
        for number, record in enumerate(records, 1):
            self._record(number, dict(record))
        self._close_chain()
        self._head(head)
        for problem in self.unexplained.listed:
            self.problems.add(**problem)
        return self.problems

    def _in_order(self, number: int, line: Line, kind: str) -> None:
        section = _SECTIONS.index(kind)
        if section < self.section:
            earlier = f"the {_SECTIONS[self.section]} on line {self.section_line}"
            self.problems.add_about(line, number, f"this {kind} is out of order: it belongs before {earlier}")
        elif self.summary is not None:
            self.problems.add_about(line, number, "this line comes after the manifest")
        if section != self.section:
            self.section, self.section_line = section, number

    def _policy(self, number: int, line: Line) -> None:
        name = ascii(line.get("hash")).strip("'")
        if not policy_is_intact(line):
            self.problems.add("this policy was changed", line=number)
        elif self.policies and name <= (last := next(reversed(self.policies))):
            self.problems.add(f"policy {name[:12]} is out of order or repeated: it follows {last[:12]}", line=number)
        self.policies[name] = number
        self.erased_policies.take_policy(number, line)

    def _record(self, number: int, record: Line) -> None:
        self.result.records += 1
        shaped = "attached" in record
        claimed, attached = record.pop("hash", None), record.pop("attached", None)
        shaped = shaped and isinstance(record.get("data"), dict) and isinstance(record.get("seq"), int)
        if not (shaped and hashes_to(record, claimed) and 0 < record["seq"] < _LONGEST_CHAIN):
            self._changed(number, record, claimed)
            return
        if record.get("format") != FORMAT:
            self.problems.add_about(record, number, "a newer Ticketplan wrote this record; upgrade to verify it")
        self._same_tenant(number, record)
        chain = self._chain_of(number, record)
        self._link(number, record, chain)
        if record["seq"] > chain.seq:
            chain.seq, chain.head = record["seq"], claimed
        self.witness.take_record(chain.key, record["seq"], claimed)
        self.newest = max(self.newest, str(record.get("time")))
        if record.get("kind") == "erasure":
            self.erased_policies.take_erasure(record["data"])
            # One that names no records erased them all.
            erased = record["data"].get("records")
            chain.bare = [bare for bare in chain.bare if isinstance(erased, list) and bare[1] not in erased]
        elif record.get("kind") == "decision" and (policy := str(record["data"].get("policy"))) not in self.policies:
            self.problems.add_about(record, number, f"policy {policy[:12]}, which made this decision, is missing")
        self.has_text |= attached is not None
        if attached is None and record.get("attachment"):
            chain.bare.append((number, record["seq"]))
        elif attached is not None and not hashes_to(attached, record.get("attachment")):
            self.problems.add_about(record, number, "the text beside this record was changed")

    def _changed(self, number: int, record: Line, claimed: object) -> None:
        """Name the record once, by its place, since its own ticket and number may be what was changed."""
        chain = self.chain
        follows = chain and (record.get("prev") == chain.head or record.get("seq") == chain.seq + 1)
        follows = follows and (record.get("prev") is not None or record.get("ticket") == (chain and chain.ticket))
        if chain is None or not follows:
            chain = self._chain_of(number, record)
        chain.seq, chain.head = chain.seq + 1, ascii(claimed).strip("'")
        self.witness.take_record(chain.key, chain.seq, chain.head)
        self.problems.add("this record was changed", line=number, ticket=chain.ticket, seq=chain.seq)

    def _chain_of(self, number: int, record: Line) -> _Chain:
        source, ticket = (str(record.get(name)).encode(errors="replace").decode() for name in ("source", "ticket"))
        if self.chain and (self.chain.source, self.chain.ticket) == (source, ticket):
            return self.chain
        chain = _Chain(source, ticket, key_of(source, ticket))
        if self.chain and chain.key < self.chain.key:
            self.problems.add_about(record, number, f"this record is out of order: it follows {self.chain.ticket}")
        self._close_chain()
        if earlier := self.scratch.execute("SELECT seq, hash FROM heads WHERE key = ?", [chain.key]).fetchone():
            chain.seq, chain.head = earlier
        else:
            self.result.tickets += 1
        self.chain = chain
        return chain

    def _link(self, number: int, record: Line, chain: _Chain) -> None:
        if record["seq"] > chain.seq + 1:
            self.problems.add("this record is missing or moved", line=number, ticket=chain.ticket, seq=chain.seq + 1)
        elif record["seq"] <= chain.seq:
            self.problems.add_about(record, number, "this record is out of order or repeated")
        elif record.get("prev") != chain.head:
            problem = "this record was rewritten: the next one does not follow from it"
            self.problems.add(problem, line=number, ticket=chain.ticket, seq=chain.seq)

    def _close_chain(self) -> None:
        if chain := self.chain:
            row = [chain.key, chain.ticket, chain.seq, chain.head]
            self.scratch.execute("INSERT OR REPLACE INTO heads VALUES (?, ?, ?, ?)", row)
            for number, seq in chain.bare:
                self.unexplained.add("the text beside this record is gone", line=number, ticket=chain.ticket, seq=seq)
        self.chain = None

    def _same_tenant(self, number: int, line: Line) -> None:
        self.tenant = self.tenant or line.get("tenant")
        if line.get("tenant") != self.tenant:
            self.problems.add_about(line, number, "this line belongs to another tenant")

    def _manifest(self, number: int, line: Line) -> None:
        self._close_chain()
        claimed = line.pop("hash", None)
        if not hashes_to(line, claimed):
            self.problems.add("the manifest was changed", line=number)
        elif line.get("part", self.parts + 1) != self.parts + 1:
            self.problems.add(f"part {self.parts + 1} of the manifest is missing or moved", line=number)
        self.parts += 1
        self._same_tenant(number, line)
        try:
            for head in line["heads"]:
                self._head(head)
        except (KeyError, TypeError, ValueError):
            self.problems.add("the manifest's heads cannot be read", line=number)
        if line.get("last") is not False:
            self.summary = line

    def _head(self, head: Line) -> None:
        key = key_of(head["source"], head["ticket"])
        seq, found = self.scratch.execute("SELECT seq, hash FROM heads WHERE key = ?", [key]).fetchone() or (0, None)
        self.scratch.execute("DELETE FROM heads WHERE key = ?", [key])
        if seq < head["records"]:
            problem = f"this record is missing: the chain has {seq} of its {head['records']}"
            self.problems.add(problem, ticket=head["ticket"], seq=seq + 1)
        elif (seq, found) != (head["records"], head["hash"]):
            self.problems.add("the chain does not end as the manifest says", ticket=head["ticket"], seq=seq)

    def _finish(self) -> None:
        summary = self.summary
        if summary is None:
            self.problems.add("the manifest is missing: the export was cut short")
            return
        for ticket, seq in self.scratch.execute("SELECT ticket, seq FROM heads"):
            self.problems.add("the manifest does not list this ticket", ticket=ticket, seq=seq)
        policies = summary.get("policies")
        listed = set(map(str, policies)) if isinstance(policies, list) else set()
        for name in sorted(listed - self.policies.keys()):
            self.problems.add(f"policy {name[:12]} is missing")
        for name in sorted(self.policies.keys() - listed):
            self.problems.add("the manifest does not list this policy", line=self.policies[name])
        self.result.with_text = summary.get("with_text") is not False
        if self.has_text and not self.result.with_text:
            self.problems.add("the manifest says that the export has no text, and it has some")
        if self.result.with_text:
            for problem in self.unexplained.listed:
                self.problems.add(**problem)
            self.problems.count += self.unexplained.count - len(self.unexplained.listed)
        counted = {"records": self.result.records, "tickets": self.result.tickets}
        for name, count in counted.items():
            if summary.get(name) != count and not self.problems.count:
                self.problems.add(f"the manifest counts {summary.get(name)} {name}, and there are {count}")
