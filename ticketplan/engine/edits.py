"""Steps that change the ticket. Each is prepared, sent to its helpdesk if it has one, and only then applied."""

from typing import Any

from pydantic import Field

from ticketplan.actions.kinds import Change
from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry, Posted, action_data
from ticketplan.domain.clocks import note_own
from ticketplan.domain.conversation import Composed, Passage
from ticketplan.domain.extraction import Value
from ticketplan.domain.guard_results import GuardResult
from ticketplan.domain.keys import digest, timestamp
from ticketplan.domain.snapshots import same_value
from ticketplan.domain.stored import Stored
from ticketplan.engine.context import HAND_OFF_STEP, REPLY_STEP, Step, TicketContext
from ticketplan.engine.conversation.closing import must_solve_again
from ticketplan.engine.conversation.passages import gathers, note_edit, passage_of
from ticketplan.engine.conversation.replies import (
    compose,
    note_released,
    note_sent,
)
from ticketplan.engine.conversation.unsent import note_unsent
from ticketplan.engine.hand_off import hand_over, note_for_hand_off
from ticketplan.engine.modes import note_shadow_result
from ticketplan.engine.steps import REPLAN, Advance, finish
from ticketplan.planner.policy.model import Action

DRAFT = "Draft reply, not sent:"

_SOLVED = ("solved", "closed")
_RESTING = ("pending", *_SOLVED)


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
    gathered: Passage | None = None
    """The step's text, if it is kept for the turn's one reply."""
    reply: Composed | None = None

    def changes(self, now: dict[str, Any]) -> dict[str, Any]:
        """A field that is set to what it holds is no change, here or in a helpdesk, and so sets nothing off."""
        return {name: value for name, value in self.fields.items() if not same_value(name, value, now.get(name))}


def prepare(step: Step) -> Prepared | GuardResult:
    """Raises TemplateError."""
    ctx, ticket, action, kind = step.ctx, step.ctx.ticket, step.action, step.kind
    if action is HAND_OFF_STEP:
        assert ticket.course is not None
        fields, note = note_for_hand_off(ctx, ticket.course, step.view)
        return Prepared(fields=fields, text=note, hand_off=ticket.course.hand_off)
    if not isinstance(change := kind.prepare_step(step), Change):
        return change
    edit = Prepared(
        fields=change.fields, text=change.text, public=kind.speaks_to_customer, is_response=kind.is_response
    )
    edit.fields = _unsolved_by_a_quotation(ctx, action, edit.fields)
    if ticket.release:
        edit.text, edit.is_response, edit.sent_by = ticket.release.text, True, ticket.release.by
        if action is REPLY_STEP and ctx.conversation.drafted_status:
            edit.fields["status"] = ctx.conversation.drafted_status
    else:
        _fit_into_the_turn(step, edit)
    if edit.public and not edit.sent_by and ctx.mode_of(action) == "draft":
        edit.text, edit.public, edit.draft = f"{DRAFT}\n\n{edit.text}", False, True
    edit.fields = {name: value for name, value in edit.fields.items() if not ticket.belongs_to_a_person(name)}
    # A ticket whose reply is still to be sent must stay in people's sight.
    unsent = edit.draft or (ticket.has_draft and not edit.sent_by) or ticket.held_draft
    if unsent and edit.fields.get("status") in _RESTING:
        del edit.fields["status"]
    return edit


def _fit_into_the_turn(step: Step, edit: Prepared) -> None:
    """Keep the step's text for later, or send it with those that were kept."""
    ctx, talk = step.ctx, step.ctx.conversation
    if step.action is REPLY_STEP:
        assert ctx.ticket.course is not None
        edit.reply = compose(ctx, step.view, ctx.ticket.course.hand_off)
        if edit.reply is None:
            edit.text, edit.public, edit.fields = None, False, {"status": "solved"} if must_solve_again(ctx) else {}
            return
    elif edit.public and edit.text and ctx.playbook.policy.speaks:
        passage = passage_of(step, edit.text, edit.fields.pop("status", None))
        # On a ticket that people have solved, only a step with `when_solved` may speak, so no later one could send it.
        if gathers(step) and not ctx.ticket.solved_by_others:
            edit.gathered, edit.text, edit.public = passage, None, False
            return
        edit.reply = compose(ctx, step.view, last=passage)
    elif (
        edit.fields.get("status") in _SOLVED
        and (talk.is_open or talk.hand_off)
        and not step.ctx.duty_of(step.action)[0]
    ):
        del edit.fields["status"]
    if reply := edit.reply:
        edit.text, edit.is_response = reply.text, reply.is_response
        edit.fields |= {"status": reply.status} if reply.status else {}


def apply(
    ctx: TicketContext,
    action: Action,
    edit: Prepared,
    before: dict[str, Value | None],
    remember: dict[str, Value],
    *,
    outcome: str = "done",
    data: payloads.ActionDetails | None = None,
    attached: dict[str, Any] | None = None,
    overtaken: bool = False,
) -> Advance | None:
    ticket = ctx.ticket
    changes = edit.changes(ticket.fields())
    if ctx.mode_of(action) == "shadow" and outcome == "simulated":
        # Adding one tag writes the whole list, of which only that tag is the action's own.
        old = ticket.fields()["tags"] or ()
        added = {"tags": [tag for tag in changes["tags"] or () if tag not in old]} if "tags" in changes else {}
        note_shadow_result(ticket, action.name, changes | added, replied=edit.public)
    for name, value in edit.fields.items():
        ctx.write(name, value)
    posted = Posted("ticketplan", edit.public, edit.text, ctx.now) if edit.text and not ctx.in_shadow else None
    said: dict[str, Any] = {"fields": changes, "summary" if edit.hand_off else "text": edit.text}
    if edit.gathered:
        said["text"], data = edit.gathered.text, (data or {}) | {"gathered": True}
    elif edit.reply and edit.reply.own != [edit.reply.text] and not edit.draft:
        said["own"] = edit.reply.own or [""]
    attached = {name: value for name, value in said.items() if value} | (attached or {})
    if edit.hand_off:
        return hand_over(ctx, edit.hand_off, before, outcome, data or {}, attached, posted)
    if assignee := changes.get("assignee"):
        ctx.notify("assignment", f"assigned to {assignee}", person=assignee)
    if edit.public:
        note_own(ticket, ctx.now, "response" if edit.is_response else "reply")
        is_notice = edit.reply is not None and not (edit.reply.own or edit.reply.is_answer)
        ticket.agenda.only_notified = is_notice and not ticket.agenda.has_replied_in(ticket.heard)
        ticket.agenda.replied = None if overtaken else ticket.heard
        ticket.agenda.last_reply = digest(edit.text.strip()) if edit.text and not ctx.in_shadow else None
    if _is_answer(edit, action) and not overtaken:
        ticket.note_answer()
    note_edit(
        ctx, action, edit.reply.last if edit.reply else edit.gathered, edit.fields, keeps=edit.gathered is not None
    )
    if edit.gathered and not action.wait:
        note_unsent(ticket, remember)
    if edit.reply:
        ticket.agenda.unsent = {}
        note_sent(ctx, edit.reply, is_draft=edit.draft, overtaken=overtaken)
        data = (data or {}) | {"asks": edit.reply.question.kind} if edit.reply.question else data
    if edit.sent_by:
        ticket.release = ticket.agenda.drafted = None
        note_released(ctx, edit.text or "")
        data = (data or {}) | {"sent_by": edit.sent_by}
        step = action_data(action.name, action.kind, outcome, before, ctx.refresh().values, data)
        ctx.record(Entry("action", step, attached, posted))
        return REPLAN
    if edit.draft:
        _note_draft(ctx)
        data = (data or {}) | {"mode": "draft"}
        ctx.notify("draft", f"a draft of {action.name} waits to be sent", person=ticket.fields().get("assignee"))
    if action is REPLY_STEP:
        view = ctx.refresh()
        step = action_data(
            action.name,
            action.kind,
            outcome,
            before,
            view.values,
            (data or {}) | ({"mode": "shadow"} if ctx.in_shadow else {}),
        )
        ctx.record(Entry("action", step, attached, posted))
        ticket.steps_this_turn += 1
        return Advance(concludes=True) if view.values == before and ticket.course and not ticket.unread else REPLAN
    return finish(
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


def _unsolved_by_a_quotation(ctx: TicketContext, action: Action, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields that a step may set. After a quotation no step solves the ticket: it waits for the customer."""
    ticket = ctx.ticket
    advice = ticket.advice.get(action.name)
    is_quotation = advice and advice.draft and advice.draft.verdict == "quoted" and ctx.playbook.kind(action).drafting
    if ticket.release:  # A person has read it.
        ticket.agenda.quoted = None
    if ticket.release or action.approval:
        return fields
    if is_quotation:
        ticket.agenda.quoted = ticket.heard
        return fields | {"status": "pending"} if fields.get("status") in (None, *_SOLVED) else fields
    if ticket.agenda.quoted == ticket.heard and fields.get("status") in _SOLVED:
        return fields | {"status": "pending"}
    return fields


def _is_answer(edit: Prepared, action: Action) -> bool:
    """A reply answers if it is a response or asks back, and so does solving the ticket. A stock text does not."""
    status = edit.fields.get("status")
    if edit.reply:
        return edit.public and edit.reply.is_answer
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
