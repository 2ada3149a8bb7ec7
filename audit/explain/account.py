"""Why a ticket was handled as it was, in words and as JSON."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from typing import Any

from ticketplan.audit.explain.explanation import Moment, main_moment, moments_of, with_wording
from ticketplan.audit.explain.phrases import (
    bars,
    doubts,
    hand_off_reason,
    obstacles,
    set_aside,
    standings,
    step_outcome,
)
from ticketplan.audit.explain.requests import RequestAccount, request_accounts
from ticketplan.audit.explain.story.requests import headline
from ticketplan.audit.explain.wording import Wording
from ticketplan.audit.records import payloads
from ticketplan.audit.records.export import ticket_records
from ticketplan.audit.records.payloads import Record
from ticketplan.domain.rulebook import Rulebook
from ticketplan.domain.summary import waiting_for
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.explain.phrases import listing
from ticketplan.planner.policy.model import HAND_OFF
from ticketplan.planner.policy.values import same, spell
from ticketplan.store import policies
from ticketplan.store.database import Transaction

_WHO: dict[str | None, str] = {"customer": "the customer", "agent": "a member of staff"}


@dataclass(frozen=True)
class TicketAccount:
    ticket: Ticket
    records: Sequence[Record]
    moments: Sequence[Moment]
    versions: Mapping[str, int]
    """Of the published policies, by hash."""

    @cached_property
    def worded(self) -> list[tuple[Record, Wording]]:
        """Each record, with the wording of the policy that was in force."""
        return list(with_wording(self.records, self.moments))

    @cached_property
    def requests(self) -> list[RequestAccount]:
        return request_accounts(self.ticket, self.records, self.moments)

    def summary(self) -> list[str]:
        """What was done, and why a person has the ticket."""
        steps = [record["data"] for record in self.records if record["kind"] == "action"]
        named = (
            record["data"]
            for record, wording in self.worded
            if record["kind"] == "action" and not wording.is_built_in(record["data"]["action"])
        )
        done = [
            step["action"]
            + " (simulated)" * (step["outcome"] == "simulated")
            + " (draft)" * (step.get("mode") == "draft")
            for step in named
            if step["outcome"] in ("done", "simulated") and "sent_by" not in step
        ]
        if self.requests:
            # A conversation makes its reads again at each turn.
            done = [name for name, _ in groupby(done)]
        lines = [f"Done: {' → '.join(done)}." if done else "No action was done."]
        lines += [one.summary for one in self.requests]
        for step in steps:
            if step["action"] == HAND_OFF:
                moment = next((one for one in self.moments if any(own is step for own in one.steps)), None)
                when = f" at decision {moment.number}" if moment else ""
                causes = _stop_causes(moment) if moment else ()
                handed = "Would have been handed" if step["outcome"] == "simulated" else "Handed"
                lines.append(" ".join([f"{handed} to a person{when}: {hand_off_reason(step['reason'])}.", *causes]))
        lines += [f"{step['sent_by']} sent the draft of {step['action']}." for step in steps if "sent_by" in step]
        lines += _circumstances(self.ticket)
        if self.ticket.taken_over:
            lines.append("A member of staff has the ticket, so the agent sends the customer nothing more.")
        if self.ticket.cancelled:
            lines.append("Its plan was cancelled, so the agent does nothing until the ticket is handed back.")
        if self.ticket.created and (awaited := waiting_for(self.ticket)):
            lines.append(f"Waiting for {listing(awaited)}.")
        if self.ticket.parked:
            lines.append(f"Parked for a person: {self.ticket.parked}.")
        if not self.moments:
            waits = " Nothing is planned until its ticket.created event arrives." if self.ticket.created is None else ""
            lines.append(f"No decision has been made for this ticket.{waits}")
        return lines

    def to_json(self, chosen: Moment | None) -> Iterator[dict[str, Any]]:
        ticket = self.ticket
        about = {
            "ticket": ticket.subject,
            "source": ticket.source,
            "outcome": ticket.standing,
            "summary": self.summary(),
            "requests": [one.to_json() for one in self.requests],
        }
        if not self.moments:
            yield about | {"decision": None}
            return
        main = main_moment(self.moments)
        for moment in [chosen] if chosen else [main, *(one for one in self.moments if one is not main)]:
            data, explained = moment.data, moment.explanation.to_json()
            yield (
                about
                | {"decision": moment.number, "main": moment is main}
                | {key: moment.record[key] for key in ("seq", "time")}
                | {"policy": data["policy"], "version": self.versions.get(data["policy"]), "cause": _cause(moment)}
                | {"goals": explained["goals"], "facts": moment.facts, "cost": float(data["cost"])}
                | {key: data[key] for key in ("status", "plan", "steps", "barred", "doubts", "unmet", "overridden")}
                | {"why": list(why(moment)), "alternatives": explained["alternatives"], "hand_off": data["stop"]}
                | {"tried": [{"action": step["action"], "outcome": step["outcome"]} for step in moment.steps]}
            )

    def title(self, moment: Moment) -> str:
        return f"decision {moment.number} of {len(self.moments)}, {_cause(moment)}"


def _circumstances(ticket: Ticket) -> Iterator[str]:
    if ticket.shadowed is not None:
        yield "It was last worked in shadow mode: what is marked as simulated did not happen."
    if ticket.backlog:
        yield "It is from before the agent went live, and stays with people until the customer writes again."
    if ticket.merged:
        yield f"It was merged into {ticket.merged[1]}, where the customer's further messages land."
    if ticket.agenda.link and ticket.agenda.link.original:
        yield f"It is a duplicate of {ticket.agenda.link.original}."


def account_of(
    transaction: Transaction, ticket: Ticket, rulebook: Callable[[str], Rulebook] | None = None
) -> TicketAccount:
    """`rulebook` gives a policy by its hash, for a caller that keeps them."""
    records = ticket_records(transaction, ticket.key)
    moments = moments_of(records, rulebook or cache(lambda policy: Rulebook(policies.load(transaction, policy))))
    # Where a policy was published more than once, its first version names it.
    versions = {one.hash: one.version for one in reversed(policies.history(transaction))}
    return TicketAccount(ticket, records, moments, versions)


def _cause(moment: Moment) -> str:
    if event := moment.event:
        who = _WHO.get(event["role"], "the helpdesk")
        if event["type"] == "ticket.created":
            return "when the ticket was opened"
        if event["type"] == "ticket.merged":
            return "after it was merged"
        if event["type"] == "ticket.updated":
            return f"after {who} changed {listing(event['fields']) or 'the ticket'}"
        return f"after {who} {'wrote' if event.get('public') else 'added a note'}"
    if moment.prompt:
        return f"after {_prompt(moment.prompt, moment.wording)}"
    previous = moment.previous
    if previous and previous.data["policy"] != moment.data["policy"]:
        return "after the policy changed"
    if previous and previous.steps:
        last = previous.steps[-1]
        return f"after {_step(last, previous.wording)}"
    return "after the facts changed"


def _step(step: payloads.Action, wording: Wording) -> str:
    name, (label, duty) = step["action"], wording.duty(step["action"])
    if name == HAND_OFF:
        return "the hand-off"
    if duty and wording.is_built_in(name) and step["outcome"] == "done":
        return f"{label} {'came to a question' if duty.role in ('ask', 'confirm') else 'ended'}"
    return f"{wording.step(name)} {step_outcome(step)}"


def _prompt(record: Record, wording: Wording) -> str:
    match record["kind"]:
        case "approval":
            status = record["data"]["status"]
            return f"the approval of {record['data']['action']} {'was ' * (status != 'expired')}{status}"
        case "wait":
            return f"the wait on {wording.step(record['data']['action'])} ended"
        case "hold":
            return f"{record['data']['action']} had to wait for {record['data']['awaited']}"
        case "original":
            became = "solved" if record["data"]["solved"] else "opened again"
            return f"its original {record['data']['original']} was {became}"
        case "went_live":
            return "the ticket went live"
        case "correction":
            return f"{record['data']['by']} corrected {record['data']['fact']}"
        case "takeover":
            return f"{record['data']['by']} took over"
        case "hand_back":
            return f"{record['data']['by']} handed the ticket back"
        case "unparked":
            return f"{record['data']['by']} settled the parked work"
    return "time passed"


def why(moment: Moment) -> Iterator[str]:
    data, explanation, wording = moment.data, moment.explanation, moment.wording
    yield from standings(data, wording)
    yield ("On the likeliest reading, t" + explanation.summary[1:]) if data["doubts"] else explanation.summary
    yield from (step.words for step in explanation.steps)
    yield from (alternative.words for alternative in explanation.alternatives)
    yield from set_aside(data, wording)
    yield from doubts(data)
    if data["doubts"]:
        agreed = f"Only {wording.plan(data['steps'])} went ahead, which" if data["steps"] else "There is no step that"
        verb = "begin with" if data["planner"] == 1 else "could take first, in the same form"
        yield f"{agreed} the plans for all plausible readings {verb}."


def _stop_causes(moment: Moment) -> Iterator[str]:
    data = moment.data
    if data["stop"] == "no_step":
        yield moment.explanation.summary
    elif data["stop"] == "doubt":
        yield from doubts(data)
    elif data["stop"] == "unmet_goal":
        yield from obstacles(data, moment.wording)
        yield from bars(data, moment.wording)


def outcomes(moment: Moment) -> Iterator[str]:
    plain: list[str] = []
    for step in (*moment.steps, None):
        is_done = step is not None and step["action"] != HAND_OFF and step_outcome(step) == "was done"
        if step and is_done and not moment.wording.is_built_in(step["action"]):
            plain.append(step["action"])
            continue
        if plain:
            yield f"{listing(plain)} {'was' if len(plain) == 1 else 'were'} done."
            plain = []
        if step and step["action"] == HAND_OFF:
            was = "would have been" if step["outcome"] == "simulated" else "was"
            yield f"The ticket {was} handed to a person: {hand_off_reason(step['reason'])}."
        elif step:
            yield (
                is_done and headline(step, moment.wording)
            ) or f"{moment.wording.step(step['action'])} {step_outcome(step)}."


def in_brief(moment: Moment) -> Iterator[str]:
    data, cause = moment.data, _cause(moment)
    plan = f"planned {moment.wording.plan(data['steps'])}" if data["steps"] else "no step to take"
    yield f"{cause[0].upper()}{cause[1:]}: {plan}."
    if moment.previous and (moment.event or moment.prompt):
        steps = moment.previous.steps
        before = steps[-1]["after"] if steps else moment.previous.values
        own = moment.wording.own(moment.values)
        changed = [f"{name} is {spell(new)}" for name, new in own.items() if not same(before.get(name), new)]
        if changed:
            yield f"Now {listing(changed)}."
    if not data["steps"] and not data["unmet"] and not data["doubts"] and not data.get("requests"):
        yield moment.explanation.summary
    # A request's plan already shows how far it has come.
    yield from obstacles(data | {"requests": []} if data["steps"] else data, moment.wording)
    if any(step["action"] == HAND_OFF for step in moment.steps):
        yield "Handed to a person."
