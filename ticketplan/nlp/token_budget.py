"""What one request spends at endpoints, and whether its tenant's budget allows it."""

from dataclasses import dataclass, field

from ticketplan.domain.errors import TokenBudgetError
from ticketplan.domain.extraction import Usage
from ticketplan.domain.jobs import Allowance
from ticketplan.nlp.metrics import meters
from ticketplan.nlp.shared_state import SharedState


@dataclass
class TokenBudget:
    tenant: str = ""
    allowance: Allowance | None = None
    spent: Usage = field(default_factory=Usage)

    def check(self, shared_state: SharedState) -> None:
        """A request that has begun is finished, or what it had spent would be wasted."""
        if self.allowance and not self.spent.tokens and self._add(shared_state, 0) >= self.allowance.limit:
            meters().over_budget.inc()
            raise TokenBudgetError(
                f"tenant {self.tenant} has spent its {self.allowance.limit:,} tokens for today; "
                "wait for midnight UTC, or raise that with `ticketplan caps set --tokens N`"
            )

    def pay(self, shared_state: SharedState, usage: Usage) -> None:
        self.spent = self.spent.plus(usage)
        self._add(shared_state, usage.tokens)

    def _add(self, shared_state: SharedState, tokens: int) -> int:
        """A whole queue of requests can carry the same count, so what was spent since is kept here."""
        if self.allowance is None:
            return 0
        today = self.allowance.day.isoformat()
        with shared_state.notes() as notes:
            # Of two days the later wins, and within a day the larger count.
            known_day, known = notes.get(f"spent {self.tenant}", ("", 0))
            day, spent = max((known_day, known), (today, self.allowance.spent))
            notes[f"spent {self.tenant}"] = [day, spent + tokens]
        return int(spent + tokens)
