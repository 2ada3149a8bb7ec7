"""Merges the stored ticket, the customer record and the model's readings into facts, each with its origin."""

from collections.abc import Mapping
from datetime import datetime
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, cast

from ticketplan.domain.agent_state import Bar, Result
from ticketplan.domain.clocks import Clocks, facts_change_at, read_sla, read_timers
from ticketplan.domain.corrections import standing_correction
from ticketplan.domain.extraction import Value
from ticketplan.domain.keys import canonical, digest, timestamp
from ticketplan.domain.readings import current_details, current_reading
from ticketplan.domain.request_facts import RequestView, request_facts, view_requests
from ticketplan.domain.senders import vouched_author
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.expressions.evaluator import TemplateError, evaluate, for_keys, render_tree
from ticketplan.planner.policy.model import Action, Fact, Policy
from ticketplan.planner.policy.references import SLA_TARGETS
from ticketplan.planner.policy.requests.clusters import Duty
from ticketplan.planner.policy.values import among

_WRITES_KEPT = 50

Origin = Literal["person", "record", "model", "agent", "simulated", "default", "unknown"]


class Belief(NamedTuple):
    value: Value | None
    origin: Origin
    confidence: float | None = None
    plausible: tuple[Value, ...] = ()
    """Empty unless the model is unsure."""
    assumed: bool = False
    """The model is unsure, and the value is the policy's `when_unsure`."""
    by: str | None = None


class View(NamedTuple):
    """A ticket as the policy sees it at one moment."""

    beliefs: dict[str, Belief]
    values: dict[str, Value | None]
    scope: dict[str, Any]
    """What templates can name."""
    clocks: Clocks
    requests: Mapping[str, RequestView] = MappingProxyType({})
    """By label."""
    owners: Mapping[str, tuple[str, Duty]] = MappingProxyType({})

    def of(self, action: Action) -> "View":
        """A request's step also sees that request's answers and look-ups."""
        owner = self.owners.get(action.name)
        return self._replace(scope=self.requests[owner[0]].scope) if owner and owner[0] in self.requests else self

    @property
    def plausible(self) -> dict[str, tuple[Value, ...]]:
        return {name: belief.plausible for name, belief in self.beliefs.items() if belief.plausible}


def view_of(ticket: Ticket, requester: dict[str, Any], policy: Policy, now: datetime) -> View:
    """The facts as the agent would find them now. The ticket is left as it is."""
    if policy.requests:
        policy = policy.with_requests(ticket.agenda.conversation.labels)
    return refresh_facts(
        ticket.model_copy(update={"agenda": ticket.agenda.model_copy(deep=True)}), requester, policy, now
    )


def refresh_facts(ticket: Ticket, requester: dict[str, Any], policy: Policy, now: datetime) -> View:
    """Drop the results and bars that belong to other arguments or have expired, then store and give the facts."""
    agenda = ticket.agenda
    if not (agenda.results or agenda.earlier_writes or agenda.barred or agenda.expired):
        view = _view(ticket, requester, policy, now)
        ticket.facts = view.values
        return view
    actions = {action.name: action for action in policy.actions}

    def fresh(name: str, kept: Result | Bar) -> bool:
        return name in actions and (kept.expires is None or now < kept.expires)

    # One call's arguments can come from another's result, so dropping or recalling one may do so for the next.
    recalled: set[str] = set()
    while True:
        view = _view(ticket, requester, policy, now)
        agenda.expired = {
            name: result
            for name, result in agenda.expired.items()
            if name in actions and result.fingerprint == fingerprint(ticket, actions[name], view)
        }
        gone = [
            name
            for name, result in agenda.results.items()
            if not fresh(name, result) or result.fingerprint != fingerprint(ticket, actions[name], view)
        ]
        for name in gone:
            if (result := agenda.results.pop(name)).wrote and fresh(name, result):
                agenda.earlier_writes[name] = [*agenda.earlier_writes.get(name, ()), result][-_WRITES_KEPT:]
        back = [
            (name, result)
            for name, results in agenda.earlier_writes.items()
            if not gone and name not in recalled and name not in agenda.results
            for result in results
            if fresh(name, result) and result.fingerprint == fingerprint(ticket, actions[name], view)
        ]
        for name, result in back:
            agenda.earlier_writes[name].remove(result)
            agenda.results[name] = result
            recalled.add(name)
        if not (gone or back):
            break
    for name, bar in list(agenda.barred.items()):
        if bar.reason == "approval_expired" and bar.fingerprint is None and name in actions:
            # Its look-up had expired too, and to read that again must not ask for the approval anew.
            bar.fingerprint = fingerprint(ticket, actions[name], view)
        # Arguments that cannot be rendered for now, as when a look-up has expired, are not other arguments.
        if not fresh(name, bar) or fingerprint(ticket, actions[name], view) not in (bar.fingerprint, None):
            del agenda.barred[name]
    ticket.facts = view.values
    return view


def keep_result(
    ticket: Ticket, requester: dict[str, Any], policy: Policy, now: datetime, name: str, result: Result
) -> None:
    """A write stays made when what it was built on is read again, even if that now says something else."""
    agenda = ticket.agenda
    earlier, agenda.results[name] = agenda.expired.pop(name, None), result
    if earlier and earlier.fingerprint == result.fingerprint:
        view = _view(ticket, requester, policy, now)
        for action in policy.actions:
            if (made := agenda.results.get(action.name)) and made.wrote:
                made.fingerprint = fingerprint(ticket, action, view) or made.fingerprint


def fingerprint(ticket: Ticket, action: Action, view: View, *more: object) -> str | None:
    """Identifies the action with its arguments as they render now; None when they cannot be rendered."""
    # A search that names no query looks for the newest message.
    if action.kind == "search" and ticket.message:
        more = (*more, ticket.message.text)
    scope = view.of(action).scope
    if expired := ticket.agenda.expired:
        scope = scope | {"results": {name: result.data for name, result in expired.items()} | scope["results"]}
    try:
        return digest(canonical([ticket.source, ticket.subject, render_tree(action.do, for_keys(scope)), *more]))[:32]
    except TemplateError:
        return None


def memory_slot(ticket: Ticket, name: str, fact: Fact, details: dict[str, str]) -> str | None:
    """Where an agent fact is kept; None while the detail that it is `per` is missing."""
    if fact.per is None:
        return name
    if fact.per not in details:
        return None
    slots = memory_slots(ticket, name, details[fact.per])
    return next((slot for slot in slots if slot in ticket.agenda.memory), slots[0])


def memory_slots(ticket: Ticket, name: str, detail: str) -> list[str]:
    """The ticket's own, then those of the tickets that were merged into it."""
    return [
        f"{name}@{digest(canonical([ticket.source, subject, detail]))[:32]}"
        for subject in (ticket.subject, *ticket.ancestors)
    ]


def _view(ticket: Ticket, requester: dict[str, Any], policy: Policy, now: datetime) -> View:
    scope = _scope(ticket, requester)
    scope |= {"now": timestamp(now), "timezone": policy.timezone, "language": policy.reply_language(ticket.language)}
    scope["conversation"] = _conversation(ticket, scope["language"])
    clocks = read_timers(ticket, policy, scope["ticket"], now)
    scope["timers"] = clocks.timers
    scope["sla"] = dict.fromkeys(SLA_TARGETS, "none")
    beliefs = {name: _belief(ticket, name, fact, scope) for name, fact in policy.facts.items()}
    if policy.slas:
        # Facts choose the SLA, and then other facts read its clocks.
        read_sla(clocks, ticket, policy, {name: belief.value for name, belief in beliefs.items()}, now)
        scope["sla"] = clocks.targets
        beliefs |= {name: _belief(ticket, name, fact, scope) for name, fact in policy.facts.items() if fact.expr}
    clocks.changes_at += facts_change_at(policy, scope)
    if ticket.before_simulation:
        beliefs |= _hoped_for(ticket, policy)
    requests: dict[str, RequestView] = {}
    if policy.requests:
        # A fact in doubt is missing to a request, so that nothing is judged by a guess.
        sure = {name: belief.value for name, belief in beliefs.items() if belief.assumed or not belief.plausible}
        requests = view_requests(ticket, policy, scope | {"facts": sure})
        # Nobody can correct these: a yes is the customer's alone, and a requirement is the data's.
        computed = request_facts(policy, requests.values(), scope["results"])
        beliefs |= {name: Belief(value, "record") for name, value in computed.items()}
    values = {name: belief.value for name, belief in beliefs.items()}
    return View(beliefs, values, scope | {"facts": values}, clocks, requests, policy.duties)


def _conversation(ticket: Ticket, language: str) -> dict[str, Any]:
    talk = ticket.agenda.conversation
    return {
        "language": language,
        "open": [one.name for one in talk.requests if one.status == "open"],
        "done": [one.name for one in talk.requests if one.status == "done"],
        "covered": talk.turn is not None and talk.turn.covered,
        "negated": talk.turn is not None and "negates" in talk.turn.acts,
    }


def _scope(ticket: Ticket, requester: dict[str, Any]) -> dict[str, Any]:
    fields, link = ticket.fields(), ticket.agenda.link
    custom = {name.removeprefix("fields."): fields.pop(name) for name in list(fields) if name.startswith("fields.")}
    scope = {
        "ticket": fields
        | {
            "id": ticket.subject,
            "source": ticket.source,
            "body": ticket.body,
            "fields": custom,
            "created_at": ticket.created and ticket.created[0],
            "recipients": ticket.recipients,
            "linked": link is not None,
            "original_solved": bool(link and link.original and link.solved),
        }
        | ({"duplicate_of": link.original} if link and link.original else {}),
        "requester": requester,
        "details": current_details(ticket),
        "results": {name: result.data for name, result in ticket.agenda.results.items()},
    }
    if message := ticket.message:
        scope["message"] = {"body": message.body, "author": vouched_author(ticket), "time": message.stamp[0]}
        scope["message"] |= {"attachments": message.attachments, "language": ticket.language}
    return scope


def _belief(ticket: Ticket, name: str, fact: Fact, scope: dict[str, Any]) -> Belief:
    correction = standing_correction(ticket, name, fact, scope) if ticket.corrections else None
    if fact.source == "agent":
        # A correction of the agent's memory was written into it, and resets apply to it like any other value.
        slot = memory_slot(ticket, name, fact, scope["details"])
        kept = ticket.agenda.memory.get(slot) if slot else None
        if not among(kept, fact.values):
            return Belief(fact.start, "unknown" if fact.start is None else "agent")
        if correction is None or correction.value != kept:
            return Belief(kept, "agent")
    if correction:
        return Belief(correction.value, "person", by=correction.by)
    if fact.expr is not None and (value := _listed(evaluate(fact.expr, scope), fact)) is not None:
        return Belief(value, "record")
    if fact.source == "text" and ticket.newest_is_unreadable:
        return Belief(None, "unknown")
    if fact.source == "text" and (reading := current_reading(ticket, name, fact)):
        plausible = tuple(value for value in fact.values if value == reading.value or value in reading.plausible)
        if len(plausible) == 1:
            return Belief(reading.value, "model", reading.confidence)
        if fact.assumed is None:
            return Belief(reading.value, "model", reading.confidence, plausible)
        return Belief(fact.assumed, "model", reading.confidence, plausible, assumed=True)
    return Belief(fact.default, "unknown" if fact.default is None else "default")


def _listed(result: Any, fact: Fact) -> Value | None:
    """Records are typed by people, so `VIP ` is `vip`."""
    if among(result, fact.values):
        return cast(Value, result)
    typed = result.strip().casefold() if isinstance(result, str) else None
    alike = [value for value in fact.values if isinstance(value, str) and value.casefold() == typed]
    return alike[0] if len(alike) == 1 else None


def _hoped_for(ticket: Ticket, policy: Policy) -> dict[str, Belief]:
    """A write that a dry run held back has no answer, so the run goes on as if its hopes had come true."""
    return {
        name: Belief(value, "simulated")
        for action in policy.actions
        if (result := ticket.agenda.results.get(action.name)) and result.simulated
        for name, value in action.gives.items()
        if policy.facts[name].source == "record"
    }
