"""Carries out `assign` and `link`."""

from typing import Any

from actions.routing import Assign, Link
from audit.records import Entry
from consumers.engine.case import Case
from consumers.engine.gates import would_jump
from consumers.engine.steps import Step, fail, wait_in_line
from planner.expressions import render
from tickets.agenda import Linked
from tickets.assigning import choose
from tickets.keys import key_of
from tickets.lines import Line
from tickets.similarity import cosine


def assignment(case: Case, step: Step, kind: Assign) -> dict[str, Any] | None:
    """The fields to set. With None the step waits or has failed. Raises TemplateError."""
    ticket, scope = case.ticket, step.view.scope
    pool = kind.pool(scope)._replace(dry=not ticket.live)
    team = {"team": render(kind.team, scope)} if kind.team else {}
    case.commons.lock()
    loads = case.commons.loads(pool)
    if not loads:
        fail(
            case, step.action, step.view.values, "failed", attached={"error": "no user has that role and those skills"}
        )
        return None
    # Whoever has the ticket, or is being given it by an earlier try, keeps it.
    if kept := next((one.user for one in loads if one.user.is_called(ticket.holder) and not one.user.away), None):
        now = ticket.fields().get("assignee")
        return team | {"assignee": now if kept.is_called(now) else kept.name}
    line = Line("capacity", pool.text)
    user = None if would_jump(case, step.action, line) else choose(loads, kind.by)
    if user is None:
        wait_in_line(case, step.action, line)
        return None
    if case.for_real or not (case.in_shadow or case.writes_back):
        case.commons.note_assignment(ticket.key, user.name, dry=pool.dry)
    return team | {"assignee": user.name}


def kind_of(case: Case, step: Step, kind: Link) -> str:
    """Tickets are compared within one kind, since an original in shadow has paged nobody. Raises TemplateError."""
    model = case.ticket.embedding.model if case.ticket.embedding else ""
    same = render(kind.same, step.view.scope).strip().lower()
    held_back = [action.name for action in case.playbook.policy.actions if case.mode_of(action) == "shadow"]
    return key_of(step.action.name, same, model, "real" if case.for_real else "simulated", *held_back)


def link(case: Case, step: Step, kind: Link) -> None:
    """A ticket joins the original of the one that is most like it, so one outage may be told in many ways."""
    ticket, commons = case.ticket, case.commons
    if ticket.agenda.link:
        return
    group, vector = kind_of(case, step, kind), ticket.embedding.vector if ticket.embedding else []
    commons.lock()
    near = commons.neighbours(ticket.key, group, vector, case.now - kind.within) if vector else []
    similarity, best = max(((cosine(vector, one.vector), one) for one in near), default=(0, None))
    match = best if similarity >= kind.similarity else None
    commons.link(ticket.key, group, match.original_key if match else ticket.key, vector or None)
    ticket.agenda.link = Linked(original=match.original if match else None)
    case.record(Entry("link", {"original": ticket.agenda.link.original, "similarity": f"{similarity:.3f}"}))


def tell_duplicates(case: Case) -> None:
    """Call it before a ticket is saved. The clock then takes the news to each duplicate."""
    ticket, linked = case.ticket, case.ticket.agenda.link
    if linked and linked.original is None and not ticket.merged and linked.solved != ticket.is_solved:
        linked.solved = ticket.is_solved
        case.commons.lock()
        case.commons.tell_duplicates(ticket.key, solved=linked.solved)


def hear_of_original(case: Case, original: str, *, solved: bool) -> None:
    """Call `nudge` afterwards."""
    if (linked := case.ticket.agenda.link) and linked.original:
        linked.original, linked.solved = original, solved
        case.record(Entry("original", {"original": original, "solved": solved}))
