"""Prints a turn of a chat: what was read and planned, and then the reply."""

from collections.abc import Iterator

from ticketplan.audit.explain.phrases import attached_to, doubts, hand_off_reason, step_outcome
from ticketplan.audit.explain.story.paragraphs import listed, told
from ticketplan.audit.explain.wording import Wording
from ticketplan.audit.records.payloads import Record
from ticketplan.cli.chat.desk import Desk
from ticketplan.cli.output import call_in_words, emit, excerpt, show
from ticketplan.domain.needs import open_approvals
from ticketplan.domain.summary import ticket_json, waiting_for
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.model import HAND_OFF

Note = tuple[str, str]
"""What it is about, and its text."""

_LONGEST_NOTE = 300


def show_turn(line: str, desk: Desk, records: list[Record], *, as_json: bool, echoes: bool) -> None:
    ticket, sent = desk.ticket, list(filter(None, map(_reply_in, records)))
    notes = [*_notes(records, Wording(desk.policy)), *_standing(ticket)]
    if as_json:
        about = {"said": line, "reply": "\n\n".join(sent) or None, "notes": [f"{what}: {text}" for what, text in notes]}
        emit(about | ticket_json(ticket, desk.replies))
        return
    if echoes:
        show(f"\nyou> {line}", "bold")
    for what, text in notes:
        _show_behind(f"  {what:9}", text, "dim")
    for reply in sent:
        _show_behind("agent> ", reply, "cyan")
    if not sent:
        show("  (no reply)", "dim")


def _show_behind(lead: str, text: str, style: str) -> None:
    """Further lines are indented, so that no text can pass for another speaker's line."""
    for number, line in enumerate(text.splitlines()):
        show(((" " * len(lead) if number else lead) + line).rstrip(), style)


def _reply_in(record: Record) -> str | None:
    if record["kind"] != "action" or (data := record["data"])["do"] != "reply":
        return None
    is_sent = data["outcome"] in ("done", "simulated") and not (data.get("gathered") or data.get("mode"))
    return attached_to(record).get("text") if is_sent else None


def _notes(records: list[Record], wording: Wording) -> Iterator[Note]:
    """A plan is told unless it is only the rest of the one before."""
    told_plan = ""
    for record in records:
        yield from _notes_on(record, wording)
        if record["kind"] == "decision" and not told_plan.endswith(plan := wording.plan(record["data"]["plan"])):
            yield "plan", (told_plan := plan)


def _notes_on(record: Record, wording: Wording) -> Iterator[Note]:
    text = attached_to(record)
    match record["kind"]:
        case "extraction":
            headline, *lines = told(record, wording)
            yield from (("read", one) for one in ([headline] if "unreadable" in record["data"] else lines))
        case "request":
            data = record["data"]
            value = f": {excerpt(text['value'], _LONGEST_NOTE)}" if "value" in text else ""
            words = (data["request"], data["event"].replace("_", " "), data.get("answer"))
            yield "request", " ".join(filter(None, words)) + value
        case "decision":
            yield from (("doubt", one) for one in doubts(record["data"]))
        case "intent":
            yield "write" if record["data"]["writes"] else "call", call_in_words(text.get("arguments"))
        case "action":
            yield from _step(record)
        case "specialist" | "remote" | "parked" | "alert":
            yield record["kind"][:8], told(record)[0]


def _step(record: Record) -> Iterator[Note]:
    assert record["kind"] == "action"
    data, text = record["data"], attached_to(record)
    if data["action"] == HAND_OFF:
        yield "hand-off", hand_off_reason(data.get("reason", ""))
    elif data["outcome"] == "simulated" and "arguments" in text:
        yield "not sent", call_in_words(text["arguments"])
    elif data["outcome"] not in ("done", "simulated") or data.get("mode"):
        why = excerpt(text.get("reason") or text.get("error") or "", _LONGEST_NOTE)
        yield "step", f"{data['action']} {step_outcome(data)}" + f": {why}" * bool(why)
    elif data["do"] == "note":
        yield "note", excerpt(text.get("text", ""), _LONGEST_NOTE)
    elif data["do"] == "search":
        yield "search", "\n".join(told(record)[1:])
    if fields := text.get("fields"):
        yield "set", listed(fields)


def _standing(ticket: Ticket) -> Iterator[Note]:
    for action, approval in open_approvals(ticket):
        yield "staff", f"/approve or /deny {action}: {call_in_words(approval.arguments)}"
    awaited = waiting_for(ticket) if ticket.standing == "waiting" else []
    standing = "resolved" if ticket.is_resolved else ticket.standing.replace("_", " ")
    yield "ticket", standing + f" for {', '.join(awaited)}" * bool(awaited)
