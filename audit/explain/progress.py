"""How far the agent has come with what the customer last wrote."""

from collections.abc import Sequence
from typing import NamedTuple

from ticketplan.audit.explain.phrases import hand_off_reason, step_outcome
from ticketplan.audit.explain.wording import Wording
from ticketplan.audit.records import payloads
from ticketplan.audit.records.payloads import Record
from ticketplan.domain.async_steps import AsyncStep
from ticketplan.domain.display import count
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.model import HAND_OFF, REPLY


class Stride(NamedTuple):
    action: str
    state: str
    """done, failed, running, waiting or planned."""
    words: str = ""


def strides(ticket: Ticket, records: Sequence[Record], wording: Wording) -> list[Stride]:
    """What was tried since then, followed by what is still planned."""
    planned = (one for one in _strides(ticket, records) if wording.role(one.action) != "check")
    return [_worded(one, ticket, wording) for one in planned if one.action != REPLY or one.state != "done"]


def _worded(stride: Stride, ticket: Ticket, wording: Wording) -> Stride:
    if stride.action in ticket.agenda.waits and wording.duty(stride.action)[0]:
        stride = stride._replace(state="waiting", words="waits for the customer")
    return stride._replace(action=wording.step(stride.action))


def _strides(ticket: Ticket, records: Sequence[Record]) -> list[Stride]:
    past: list[Stride] = []
    ahead: list[str] = []
    revision = None
    for record in records:
        if record["kind"] == "event" and record["data"]["revision"] != revision:
            past, ahead, revision = [], [], record["data"]["revision"]
        elif record["kind"] == "decision" and (record["data"]["steps"] or not record["data"].get("aside")):
            ahead = [] if record["data"]["stop"] else list(record["data"]["steps"])
        elif record["kind"] == "action" and record["data"]["outcome"] not in ("retry", "unknown"):
            past.append(_taken(record["data"]))
            ahead = ahead[1:] if ahead[:1] == [record["data"]["action"]] else ahead
    if ticket.is_inactive or not (ticket.work or ticket.parked or ticket.waiting_steps() or ticket.holds):
        return past
    going = [
        Stride(name, "running" if one.is_busy else "waiting", _going(one)) for name, one in ticket.missions.items()
    ]
    ahead = [name for name in ahead if name not in ticket.missions]
    return past + going + [_coming(ticket, name, is_next=at == 0 and not going) for at, name in enumerate(ahead)]


def _going(async_step: AsyncStep) -> str:
    if async_step.remote:
        return "is being cancelled" if async_step.remote.stopping else "is with the other agent"
    return f"{count(len(async_step.running), 'specialist')} at work"


def _taken(data: payloads.Action) -> Stride:
    name, words = data["action"], step_outcome(data)
    if name == HAND_OFF and "reason" in data:
        return Stride("hand off", "done", hand_off_reason(data["reason"]))
    if by := data.get("sent_by") or data.get("approved_by"):
        words += f", {'sent' if 'sent_by' in data else 'approved'} by {by}"
    state = "done" if data["outcome"] in ("done", "simulated", "already_done") else "failed"
    return Stride(name, state, words.removeprefix("was done").removeprefix(", ").removeprefix("was "))


def _coming(ticket: Ticket, name: str, *, is_next: bool) -> Stride:
    if (approval := ticket.approvals.get(name)) and not approval.granted_by:
        return Stride(name, "waiting", "waits for an approval")
    if hold := ticket.holds.get(name) or (next(iter(ticket.holds.values()), None) if is_next else None):
        return Stride(name, "waiting", f"waits for {hold.line.awaited}")
    if is_next and ticket.parked:
        return Stride(name, "waiting", "parked")
    return Stride(name, "running" if is_next and ticket.work and not ticket.notifying else "planned")
