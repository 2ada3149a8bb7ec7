"""Counts broken promises. It imports nothing from Ticketplan, so that a mistake there cannot be repeated here."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import psycopg

from benchmarks.chaos.checker import rules
from benchmarks.chaos.checker.reading import Dossier, dossiers, marked_rows
from benchmarks.chaos.evidence import Evidence

_RULES = {
    "lost": rules.lost,
    "doubled": rules.doubled,
    "false_preconditions": rules.false_preconditions,
    "cross_tenant": rules.cross_tenant,
    "broken_chains": rules.broken_chains,
    "forgotten": rules.forgotten,
    "without_authority": rules.without_authority,
    "parked_otherwise": rules.parked_otherwise,
}
COUNTS = (*_RULES, "not_erased")


@dataclass
class Verdict:
    tickets: int = 0
    findings: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each count and what was wrong, the places."""
    tally: Counter = field(default_factory=Counter)
    """What is no fault, but shows what the run put to the test."""
    steps: Counter = field(default_factory=Counter)
    examples: dict[str, Dossier] = field(default_factory=dict)
    """The first order with each finding, by its place."""

    def judge(self, dossier: Dossier) -> None:
        self.tickets += len({json.loads(event.raw)["subject"] for event in dossier.sent.values()})
        self.steps.update(rules.steps_done(dossier))
        for count, rule in _RULES.items():
            for what in rule(dossier):
                self.findings[count, what].append(place := f"{dossier.tenant}/{dossier.order}")
                if len(self.findings[count, what]) == 1:
                    self.examples[place] = dossier
        for name, holds in rules.remarkable(dossier).items():
            self.tally[name] += holds

    def counts(self) -> dict[str, int]:
        return {name: sum(len(at) for (count, _), at in self.findings.items() if count == name) for name in COUNTS}

    def summary(self) -> list[dict]:
        return [
            {"count": count, "what": what, "times": len(places), "example": places[0]}
            for (count, what), places in sorted(self.findings.items())
        ]


def check(superuser_url: str, evidence: Evidence) -> Verdict:
    verdict = Verdict()
    with psycopg.connect(superuser_url) as connection:
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        # An error, and not fewer rows, if this user were bound by row-level security.
        connection.execute("SET row_security = off")
        for dossier in dossiers(connection, evidence):
            verdict.judge(dossier)
        for count, what, tenant in marked_rows(connection):
            verdict.findings[count, what].append(tenant)
    return verdict
