"""Steps that change the ticket. Each is prepared, sent to its helpdesk if it has one, and only then applied."""

from typing import Any

from pydantic import Field

from ticketplan.actions.kinds import Edit
from ticketplan.actions.routing import Assign, Link
from ticketplan.actions.search import Search
from ticketplan.audit.records.entries import Entry, Posted
from ticketplan.domain.clocks import note_own
from ticketplan.domain.extraction import Value
from ticketplan.domain.jobs import Queue
from ticketplan.domain.keys import digest, timestamp
from ticketplan.domain.snapshots import same_value
from ticketplan.domain.stored import Stored
from ticketplan.engine import knowledge, once, routing
from ticketplan.engine.context import HAND_OFF_STEP, TicketContext
from ticketplan.engine.decisions import plan_again
from ticketplan.engine.hand_off import hand_over, note_for_hand_off
from ticketplan.engine.model_requests import drafted_text
from ticketplan.engine.modes import begin_simulation, note_intention
from ticketplan.engine.steps import Step, fail, finish, set_off, start
from ticketplan.planner.expressions.evaluator import TemplateError
from ticketplan.planner.policy.model import Action

DRAFT = "Draft reply, not sent:"

_RESTING = ("pending", "solved", "closed")


class Prepared(Stored):
    fields: dict[str, Any] = Field(default_factory=dict)
    text: str | None = None
    public: bool = False
    is_response: bool = False
    draft: bool = False
    hand_off: str | None = None
    """The reason, if the step is the hand-off."""
    sent_by: str | None = None
    """Set if it is a draft that this person sends."""

    def changes(self, now: dict[str, Any]) -> dict[str, Any]:
        """A field that is set to what it holds is no change, here or in a helpdesk, and so sets nothing off."""
        return {name: value for name, value in self.fields.items() if not same_value(name, value, now.get(name))}


def run_edit(ctx: TicketContext) -> None:
    """Run the step that the actions queue delivered, which stays within our database."""
    step = start(ctx, Queue.ACTIONS)
    if step is None or (edit := prepare(ctx, step)) is None:
        return
    # Only a dry run or shadow mode brings an edit here that belongs in a helpdesk.
    simulated = ctx.in_shadow or (ctx.writes_back and bool(edit.fields or edit.text))
    if simulated:
        begin_simulation(ctx.ticket)
    if take_once(ctx, step) is None:
        return
    set_off(ctx, step)
    if isinstance(kind := ctx.playbook.kind(step.action), Link):
        routing.link(ctx, step, kind)
    found = knowledge.search(ctx, step.action, kind, step.view) if isinstance(kind, Search) else None
    outcome = "simulated" if simulated and not found else "done"
    apply(ctx, step.action, edit, step.view.values, step.remember, outcome=outcome, attached=found)


def take_once(ctx: TicketContext, step: Step, arguments: Any = None) -> list[str] | None:
    """Gives the keys that the step holds. With None the step is off, and what follows is arranged."""
    if ctx.ticket.release:
        return []  # Its draft has taken the key.
    try:
        keys = once.take(ctx, step.action, step.view, arguments)
    except TemplateError as error:
        fail(ctx, step.action, step.view.values, "failed", attached={"error": str(error)})
        return None
    if keys is None:
        plan_again(ctx)
    return keys


def prepare(ctx: TicketContext, step: Step) -> Prepared | None:
    """With None the step is off, and what follows is arranged."""
    ticket, action, kind = ctx.ticket, step.action, ctx.playbook.kind(step.action)
    if action is HAND_OFF_STEP:
        assert ticket.course is not None
        fields, note = note_for_hand_off(ctx, ticket.course, step.view)
        return Prepared(fields=fields, text=note, hand_off=ticket.course.hand_off)
    edit = Prepared()
    try:
        if isinstance(kind, Assign):
            if (chosen := routing.assignment(ctx, step, kind)) is None:
                return None
            edit.fields = chosen
        elif isinstance(kind, Link):
            routing.kind_of(ctx, step, kind)
        elif isinstance(kind, Edit):
            edit.fields, edit.text = kind.rendered(step.view.scope)
            edit.text = drafted_text(ctx, action) or edit.text
            edit.public, edit.is_response = kind.speaks_to_customer, kind.is_response
    except TemplateError as error:
        fail(ctx, action, step.view.values, "failed", attached={"error": str(error)})
        return None
    if ticket.release:
        edit.text, edit.is_response, edit.sent_by = ticket.release.text, True, ticket.release.by
    elif edit.public and ctx.mode_of(action) == "draft":
        edit.text, edit.public, edit.draft = f"{DRAFT}\n\n{edit.text}", False, True
    edit.fields = knowledge.unsolved_by_a_quotation(ctx, action, edit.fields)
    edit.fields = {name: value for name, value in edit.fields.items() if not ticket.belongs_to_a_person(name)}
    # A ticket whose reply is still to be sent must stay in people's sight.
    unsent = edit.draft or (ticket.has_draft and not edit.sent_by) or ticket.held_draft
    if unsent and edit.fields.get("status") in _RESTING:
        del edit.fields["status"]
    return edit


def apply(
    ctx: TicketContext,
    action: Action,
    edit: Prepared,
    before: dict[str, Value | None],
    remember: dict[str, Value],
    *,
    outcome: str = "done",
    data: dict[str, Any] | None = None,
    attached: dict[str, Any] | None = None,
    overtaken: bool = False,
) -> None:
    ticket = ctx.ticket
    changes = edit.changes(ticket.fields())
    if ctx.mode_of(action) == "shadow" and outcome == "simulated":
        # Adding one tag writes the whole list, of which only that tag is the action's own.
        old = ticket.fields()["tags"] or ()
        added = {"tags": [tag for tag in changes["tags"] or () if tag not in old]} if "tags" in changes else {}
        note_intention(ticket, action.name, changes | added, replied=edit.public)
    for name, value in edit.fields.items():
        ctx.write(name, value)
    posted = Posted("ticketplan", edit.public, edit.text, ctx.now) if edit.text and not ctx.in_shadow else None
    said = {"fields": changes, "summary" if edit.hand_off else "text": edit.text}
    attached = {name: value for name, value in said.items() if value} | (attached or {})
    if edit.hand_off:
        hand_over(ctx, edit.hand_off, before, {"outcome": outcome} | (data or {}), attached, posted)
        return
    if assignee := changes.get("assignee"):
        ctx.notify("assignment", f"assigned to {assignee}", person=assignee)
    if edit.public:
        note_own(ticket, ctx.now, "response" if edit.is_response else "reply")
        ticket.agenda.replied = None if overtaken else ticket.heard
        ticket.agenda.last_reply = digest(edit.text.strip()) if edit.text and not ctx.in_shadow else None
    if _is_answer(edit, action) and not overtaken:
        ticket.note_answer()
    if edit.sent_by:
        ticket.release = ticket.agenda.drafted = None
        step = {"action": action.name, "do": action.kind, "outcome": outcome, "sent_by": edit.sent_by}
        facts = {"before": before, "after": ctx.look().values}
        ctx.record(Entry("action", step | facts | (data or {}), attached, posted))
        plan_again(ctx)
        return
    if edit.draft:
        _note_draft(ctx)
        data = (data or {}) | {"mode": "draft"}
        ctx.notify("draft", f"a draft of {action.name} waits to be sent", person=ticket.fields().get("assignee"))
    finish(
        ctx,
        action,
        before,
        remember,
        outcome=outcome,
        data=data,
        attached=attached,
        posted=posted,
        overtaken=overtaken,
    )


def _is_answer(edit: Prepared, action: Action) -> bool:
    """A reply answers if it is a response or asks back, and so does solving the ticket. A stock text does not."""
    status = edit.fields.get("status")
    asks_back = action.wait is not None or status == "pending"
    return status in ("solved", "closed") or (edit.public and (edit.is_response or asks_back))


def _note_draft(ctx: TicketContext) -> None:
    """The drafts of one turn make one reply, unless a write has come between them and outdated the earlier ones."""
    ticket, playbook = ctx.ticket, ctx.playbook
    agenda = ticket.agenda
    since = set(agenda.done[agenda.draft_number :])
    wrote = any(playbook.changes_outside(action) for action in playbook.policy.actions if action.name in since)
    agenda.draft_parts = (agenda.draft_parts or 1) + 1 if ticket.has_draft and not wrote else 1
    agenda.replaced_draft = ticket.heard if ticket.has_draft else agenda.replaced_draft
    ticket.unanswered_since = ticket.unanswered_since or timestamp(ctx.now)
    agenda.drafted, agenda.draft_number = ticket.heard, len(agenda.done) + 1
