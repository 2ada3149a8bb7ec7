"""Counts over a tenant's tickets: volumes, hand-offs, SLA attainment, and shadow against people."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from typing import Any, get_args

from ticketplan.domain.clocks import sla_of
from ticketplan.domain.conversation import RequestStatus
from ticketplan.domain.keys import timestamp
from ticketplan.domain.shadow_comparison import Verdict, judge, only_by_people
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.clusters import unnumbered
from ticketplan.store import audit, policies, terms
from ticketplan.store.database import Transaction

_EXAMPLES = 3


@dataclass
class _Tally:
    """How many tickets, and the first few of them to look at."""

    tickets: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, ticket: Ticket) -> None:
        self.tickets += 1
        if len(self.examples) < _EXAMPLES:
            self.examples.append(ticket.subject)


class _Report:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.settlements = dict.fromkeys(("resolved", "with_people", "routed_or_acknowledged", "open"), 0)
        self.requests: dict[str, Counter[str]] = defaultdict(Counter)
        self.sources: Counter[str] = Counter()
        self.days: Counter[str] = Counter()
        self.actions: dict[str, Counter[str]] = defaultdict(Counter)
        self.hand_offs: dict[str, _Tally] = defaultdict(_Tally)
        self.targets: dict[tuple[str, str], dict[str, _Tally]] = defaultdict(lambda: defaultdict(_Tally))
        self.in_shadow = 0
        self.verdicts: dict[str, dict[Verdict, _Tally]] = defaultdict(lambda: defaultdict(_Tally))
        self.only_people: dict[str, _Tally] = defaultdict(_Tally)

    def count_volumes(self, ticket: Ticket) -> None:
        assert ticket.created is not None
        self.outcomes["merged" if ticket.merged else "backlog" if ticket.backlog else ticket.standing] += 1
        if not (ticket.merged or ticket.backlog):
            self.settlements[_settlement(ticket)] += 1
        for request in (ticket.agenda if ticket.shadowed is None else ticket.real_agenda).conversation.requests:
            self.requests[request.name][request.status] += 1
        self.sources[ticket.source] += 1
        self.days[ticket.created[0][:10]] += 1
        real = Counter((ticket.before_simulation or ticket.agenda).done)
        for name, times in Counter(ticket.agenda.done).items():
            self.actions[unnumbered(name)[0]].update(done=real[name], simulated=times - real[name])
        for reason in set(ticket.agenda.hand_offs):
            self.hand_offs[reason].add(ticket)

    def count_targets(self, ticket: Ticket, policy: Policy, now: datetime) -> None:
        """A reply that was only made in shadow met no target."""
        sla, clocks = sla_of(policy, ticket.facts, [*ticket.timeline, *ticket.real_agenda.moments], now)
        for target, clock in clocks.items():
            if sla and (clock.missed or clock.state != "none"):
                result = "missed" if clock.missed else "met" if clock.state == "met" else "open"
                self.targets[sla, target][result].add(ticket)

    def compare(self, ticket: Ticket) -> None:
        if ticket.shadow is None:
            return
        self.in_shadow += 1
        for action, intention in ticket.shadow.items():
            self.verdicts[unnumbered(action)[0]][judge(ticket, intention)].add(ticket)
        for what in only_by_people(ticket):
            self.only_people[what].add(ticket)

    def to_json(self) -> dict[str, Any]:
        return {
            "tickets": self.outcomes.total(),
            "outcomes": dict(self.outcomes.most_common()),
            "resolved": self.settlements["resolved"],
            "settlements": self.settlements,
            "requests": [
                {"request": name} | {status: times[status] for status in get_args(RequestStatus)}
                for name, times in sorted(self.requests.items(), key=lambda item: -item[1].total())
            ],
            "sources": dict(self.sources.most_common()),
            "days": dict(sorted(self.days.items())),
            "actions": [
                {"action": name, "done": times["done"], "simulated": times["simulated"]}
                for name, times in sorted(self.actions.items(), key=lambda item: -item[1].total())
            ],
            "hand_offs": _most_first(self.hand_offs, "reason"),
            "slas": [
                {"sla": sla, "target": target}
                | {result: own[result].tickets for result in ("met", "missed", "open")}
                | {"attainment": _share(own["met"], own["missed"]), "examples": own["missed"].examples}
                for (sla, target), own in sorted(self.targets.items())
            ],
            "shadow": {
                "tickets": self.in_shadow,
                "actions": [
                    {"action": name}
                    | {verdict: own[verdict].tickets for verdict in get_args(Verdict)}
                    | {"agreement": _share(own["same"], own["different"]), "examples": own["different"].examples}
                    for name, own in sorted(self.verdicts.items())
                ],
                "only_people": _most_first(self.only_people, "what"),
            },
        }


def report(
    transaction: Transaction, since: datetime | None = None, until: datetime | None = None, source: str | None = None
) -> dict[str, Any]:
    """Of the tickets that were opened from `since` and before `until`. Use a snapshot transaction."""
    current, policy, counts = terms.read(transaction), cache(partial(policies.load, transaction)), _Report()
    span = {"since": timestamp(since) if since else None, "until": timestamp(until) if until else None}
    for state in audit.states_opened_between(transaction, source, **span):
        ticket = Ticket.model_validate_json(state)
        counts.count_volumes(ticket)
        if not ticket.merged:
            counts.compare(ticket)
        # The facts of a ticket that was never planned for are not known, and so neither is its SLA.
        if ticket.facts and not ticket.merged:
            counts.count_targets(ticket, policy(ticket.pinned_policy or current.policy), current.now)
    return span | counts.to_json()


def _settlement(ticket: Ticket) -> str:
    """The outcome `done` only says that the agent has no step left."""
    if ticket.is_resolved:
        return "resolved"
    if ticket.parked or ticket.is_with_people or ticket.agenda.hand_offs or ticket.handed_back:
        return "with_people"
    if ticket.standing != "done":
        return "open"
    has_ended = ticket.is_solved and ticket.shadowed is None
    return "with_people" if has_ended else "routed_or_acknowledged"


def _most_first(tallies: dict[str, _Tally], key: str) -> list[dict[str, Any]]:
    return [{key: name, **vars(tally)} for name, tally in sorted(tallies.items(), key=lambda item: -item[1].tickets)]


def _share(good: _Tally, bad: _Tally) -> float | None:
    return round(good.tickets / (good.tickets + bad.tickets), 4) if good.tickets or bad.tickets else None
