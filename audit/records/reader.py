"""Reads an export line by line, and collects what is wrong with it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ticketplan.audit.records.entries import DECODER
from ticketplan.domain.errors import UsageError
from ticketplan.domain.examples import stored_policy
from ticketplan.domain.keys import canonical, digest
from ticketplan.domain.rulebook import Rulebook

MAX_LISTED = 100

Line = dict[str, Any]


@dataclass
class Problems:
    """Lists the first hundred and counts the rest."""

    listed: list[dict[str, Any]] = field(default_factory=list)
    count: int = 0

    def add(self, problem: str, *, line: int | None = None, ticket: object = None, seq: object = None) -> None:
        self.count += 1
        if len(self.listed) < MAX_LISTED:
            self.listed.append({"ticket": ticket, "seq": seq, "line": line, "problem": problem})

    def add_about(self, record: Line, number: int, problem: str) -> None:
        ticket, seq = record.get("ticket"), record.get("seq")
        self.add(
            problem,
            line=number,
            ticket=ticket if isinstance(ticket, str) else None,
            seq=seq if isinstance(seq, int) else None,
        )


def numbered(lines: Iterable[str | bytes], problems: Problems) -> Iterator[tuple[int, Line]]:
    understood = False
    for number, text in enumerate(lines, start=1):
        if not text.strip():
            continue
        try:
            line = DECODER.decode((text if isinstance(text, str) else text.decode()).removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            line = None
        if isinstance(line, dict) and ("kind" in line or "hash" in line):
            understood = True
            yield number, line
        else:
            problems.add("this line is not an audit record", line=number)
    if not understood:
        raise UsageError(
            "This is not an audit export, which is UTF-8 with one JSON object a line. "
            "Make one with `ticketplan audit export > FILE`."
        )


def hashes_to(value: object, expected: object) -> bool:
    try:
        return digest(canonical(value)) == expected
    except (ValueError, RecursionError):  # NaN, a lone surrogate or deep nesting, which no true record holds.
        return False


def record_is_intact(record: Line) -> bool:
    return hashes_to(
        {key: value for key, value in record.items() if key not in ("hash", "attached")}, record.get("hash")
    )


def policy_is_intact(line: Line) -> bool:
    """One whose examples were erased has a new hash as `after_erasure`. `ErasedPolicies` checks that."""
    document, expected = line.get("document"), line.get("after_erasure", line.get("hash"))
    intact = isinstance(document, str) and digest(document.encode(errors="replace").decode()) == expected
    return intact and line.keys() - {"after_erasure"} == {"kind", "hash", "document"} and isinstance(line["hash"], str)


class ErasedPolicies:
    """A policy may differ from its hash only as an erasure on some chain says that it does."""

    def __init__(self) -> None:
        self._unexplained: dict[tuple[str, str], int] = {}

    def take_policy(self, number: int, line: Line) -> None:
        if "after_erasure" in line:
            self._unexplained[str(line.get("hash")), str(line["after_erasure"])] = number

    def take_erasure(self, data: Line) -> None:
        for policy, after in data["policies"].items() if isinstance(data.get("policies"), dict) else ():
            self._unexplained.pop((policy, str(after)), None)

    def finish(self, problems: Problems) -> None:
        for number in self._unexplained.values():
            problems.add("this policy was changed", line=number)


def decisions(
    lines: Iterable[str | bytes], problems: Problems, *, to_the_end: bool = False
) -> Iterator[tuple[int, Line, Rulebook]]:
    """Each recorded decision, with the policy under which it was made.

    `to_the_end` insists on the manifest, the decisions' hashes, and the erasure that explains a policy's new hash.
    """
    rulebooks: dict[str, Rulebook] = {}
    erased = ErasedPolicies()
    whole = False
    for number, line in numbered(lines, problems):
        whole |= line.get("kind") == "manifest" and line.get("last") is not False
        if line.get("kind") == "policy":
            try:
                if not policy_is_intact(line):
                    raise ValueError
                rulebooks[line["hash"]] = Rulebook(stored_policy(line["document"], line["hash"]))
                erased.take_policy(number, line)
            except (ValueError, RecursionError):
                problems.add("this policy was changed", line=number)
        elif to_the_end and line.get("kind") in ("decision", "erasure") and not record_is_intact(line):
            problems.add_about(line, number, "this record was changed")
        elif line.get("kind") == "erasure" and isinstance(line.get("data"), dict):
            erased.take_erasure(line["data"])
        elif line.get("kind") == "decision":
            named = line["data"].get("policy") if isinstance(line.get("data"), dict) else None
            if isinstance(named, str) and named in rulebooks:
                yield number, line, rulebooks[named].with_requests(_labels(line["data"]))
            else:
                problems.add_about(line, number, "the policy of this decision is not in the log")
    if to_the_end:
        erased.finish(problems)
    if to_the_end and not whole:
        problems.add("the manifest is missing: the export was cut short")


def _labels(decision: dict[str, Any]) -> list[str]:
    """The requests that the ticket had. A record that was changed may hold anything here."""
    labels = decision.get("requests")
    labels = labels[:100] if isinstance(labels, list) else []
    return [one for one in labels if isinstance(one, str) and re.fullmatch(r"\w+(#[0-9]{1,9})?", one)]
