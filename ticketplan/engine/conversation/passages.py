"""Steps' texts are gathered while more may follow, so that a turn gets one reply."""

from collections.abc import Collection

from ticketplan.domain.conversation import Passage
from ticketplan.engine.context import REPLY_STEP, Step, TicketContext
from ticketplan.engine.conversation.stock_texts import stock_text
from ticketplan.planner.policy.conditions import holds
from ticketplan.planner.policy.model import Action


def gathers(step: Step) -> bool:
    """Whether the step's text is kept for later. One that is sure to be the turn's last goes out at once."""
    ctx, action, course = step.ctx, step.action, step.ctx.ticket.course
    playbook, talk = ctx.playbook, ctx.conversation
    policy = playbook.policy
    if action is REPLY_STEP or ctx.ticket.release or not (step.kind.speaks_to_customer and step.kind.edits_ticket):
        return False
    if action.name in policy.duties:
        return True
    if not (policy.manners.one_reply and course) or ctx.mode_of(action) != ctx.mode_of(REPLY_STEP):
        return False
    # Drafts are joined when they are sent, and a fact that is read from the reply's effect needs it made.
    if ctx.mode_of(action) == "draft" or (
        not action.wait and any(policy.facts[n].source != "agent" for n in action.gives)
    ):
        return False
    if talk.is_open or talk.hand_off or course.unsettled:
        return True
    values = step.view.values
    if action.wait:
        return sum(holds(goal.when, values) and not holds(goal.want, values) for goal in policy.goals) > 1
    later = [policy.action(name) for name in course.steps[1:]]
    if any(one.approval or playbook.kind(one).calls_out or playbook.kind(one).speaks_to_customer for one in later):
        return True
    after = values | {name: value for one in (action, *later) for name, value in one.gives.items()}
    # Also a goal that an earlier step of this plan has made due.
    return any(holds(goal.when, after) and not holds(goal.want, after) for goal in policy.goals)


def passage_of(step: Step, text: str, status: str | None) -> Passage:
    label, duty = step.ctx.duty_of(step.action)
    if duty and label:
        request = step.view.requests[label].request
        status = status or (request.status if duty.role == "reply" else "solved" if duty.role == "refuse" else None)
        state = step.view.requests[label].state
        alike = [one for one in step.ctx.conversation.requests if (one.name, one.turn) == (state.name, state.turn)]
        # "It is cancelled" must say which, if the customer asked for two.
        if alike[1:] and (subject := state.subject) and subject.title not in text:
            text = f"{stock_text(step.ctx, 'about', wish=subject.title)}\n{text}"
    asks = step.action.wait is not None or (status == "pending" and not duty and not step.kind.drafting)
    return Passage(
        text=text,
        action=step.action.name,
        status=status,
        is_response=step.kind.is_response,
        asks=asks,
        of_request=bool(duty),
    )


def note_edit(
    ctx: TicketContext, action: Action, passage: Passage | None, fields: Collection[str], *, keeps: bool
) -> None:
    """A step has changed the ticket, and has perhaps said something."""
    talk = ctx.conversation
    if "status" in fields:
        talk.solves_again = False
        for earlier in talk.gathered if action is not REPLY_STEP else ():
            earlier.status, earlier.is_response = None, earlier.is_response or earlier.is_answer
    if passage and keeps:
        talk.gathered.append(passage)
    if passage and not passage.of_request and ctx.playbook.policy.requests:
        # The policy's own goals have dealt with what no request covers.
        talk.owed = not passage.is_answer
        if talk.hand_off == "not_covered" and talk.turn and not talk.turn.covered:
            talk.hand_off, talk.causes = None, []
