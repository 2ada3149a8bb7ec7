"""Counts broken promises. It imports nothing from Ticketplan, so that a mistake there cannot be repeated here."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import psycopg

from benchmarks.chaos.checker import rules
from benchmarks.chaos.checker.reading import Dossier, dossiers, rows_with_foreign_marks
from benchmarks.chaos.evidence import Sent, Served

_RULES = {
    "lost": rules.lost,
    "doubled": rules.doubled,
    "false_preconditions": rules.false_preconditions,
    "cross_tenant": rules.cross_tenant,
    "broken_chains": rules.broken_chain,
}
COUNTS = tuple(_RULES)


@dataclass
class Verdict:
    tickets: int = 0
    findings: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each count and what was wrong, the places."""
    tally: Counter = field(default_factory=Counter)
    """What is no fault, but shows what the run put to the test."""

    def judge(self, dossier: Dossier) -> None:
        self.tickets += bool(dossier.sent)
        for count, rule in _RULES.items():
            for what in rule(dossier):
                self.findings[count, what].append(f"{dossier.tenant}/{dossier.subject}")
        for name, holds in rules.remarkable(dossier).items():
            self.tally[name] += holds

    def counts(self) -> dict[str, int]:
        return {name: sum(len(at) for (count, _), at in self.findings.items() if count == name) for name in COUNTS}

    def summary(self) -> list[dict]:
        return [
            {"count": count, "what": what, "times": len(places), "example": places[0]}
            for (count, what), places in sorted(self.findings.items())
        ]


def check(superuser_url: str, ledger: Iterable[Sent], shop_log: Iterable[Served]) -> Verdict:
    verdict = Verdict()
    with psycopg.connect(superuser_url) as connection:
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        # An error, and not fewer rows, if this user were bound by row-level security.
        connection.execute("SET row_security = off")
        for dossier in dossiers(connection, ledger, shop_log):
            verdict.judge(dossier)
        for table, tenant in rows_with_foreign_marks(connection):
            verdict.findings["cross_tenant", f"a row of {table} has another tenant's mark"].append(tenant)
    return verdict
