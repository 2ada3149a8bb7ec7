"""What one request spends at endpoints, and whether its tenant's budget allows it."""

from dataclasses import dataclass, field

from nlp.metrics import meters
from nlp.slate import Slate
from tickets.errors import OverBudget
from tickets.extraction import Usage
from tickets.work import Allowance


@dataclass
class Purse:
    tenant: str = ""
    allowance: Allowance | None = None
    spent: Usage = field(default_factory=Usage)

    def check(self, slate: Slate) -> None:
        """A request that has begun is finished, or what it had spent would be wasted."""
        if self.allowance and not self.spent.tokens and self._add(slate, 0) >= self.allowance.limit:
            meters().over_budget.inc()
            raise OverBudget(
                f"tenant {self.tenant} has spent its {self.allowance.limit:,} tokens for today; "
                "wait for midnight UTC, or raise that with `ticketplan caps set --tokens N`"
            )

    def pay(self, slate: Slate, usage: Usage) -> None:
        self.spent = self.spent.plus(usage)
        self._add(slate, usage.tokens)

    def _add(self, slate: Slate, tokens: int) -> int:
        """A whole queue of requests can carry the same count, so what was spent since is kept here."""
        if self.allowance is None:
            return 0
        today = self.allowance.day.isoformat()
        with slate.notes() as notes:
            # Of two days the later wins, and within a day the larger count.
            known_day, known = notes.get(f"spent {self.tenant}", ("", 0))
            day, spent = max((known_day, known), (today, self.allowance.spent))
            notes[f"spent {self.tenant}"] = [day, spent + tokens]
        return int(spent + tokens)
