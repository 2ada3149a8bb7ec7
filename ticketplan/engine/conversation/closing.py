"""What the manners make of a turn once the planner has no step left, and of a question that gets no answer."""

from ticketplan.domain.conversation import Turn
from ticketplan.domain.facts import View
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation import requests
from ticketplan.engine.conversation.pieces import IDLE
from ticketplan.engine.conversation.questions import pick_question
from ticketplan.engine.conversation.replies import compose
from ticketplan.engine.conversation.wishes import act_on
from ticketplan.planner.expressions.evaluator import TemplateError
from ticketplan.planner.search.decisions import Decision

MOST_MISSES = 2

_CAN_WAIT = ("no_step", "unmet_goal", "doubt")


def review_question(ctx: TicketContext) -> None:
    """Remind once, and then end what waits for the customer."""
    talk, question = ctx.conversation, ctx.conversation.question
    if not (question and question.until and question.until <= ctx.now):
        return
    # A ticket that was handed back asks with no message of the customer's.
    question.until, talk.turn = None, talk.turn or Turn()
    if talk.turn.owes_reply:
        return
    if not question.reminded:
        talk.turn.owes_reply = talk.turn.reminds = talk.turn.judged = True
        return
    duties = ctx.playbook.policy.duties
    asking = {duties[name][0] for name in ctx.ticket.agenda.waits if name in duties} | question.bindings.keys()
    for state in [one for one in talk.open if one.label in asking]:
        requests.end(ctx, state, "withdrawn")
    talk.unclear, talk.question, talk.with_staff = None, None, True
    requests.say(ctx, "gave_up", status="solved")


def changes_requests(ctx: TicketContext, view: View, decision: Decision, reason: str | None, causes: list[str]) -> bool:
    """Gives whether requests were opened or ended, so that the planner must decide again."""
    talk, turn = ctx.conversation, ctx.conversation.turn
    if talk.needs_a_person or talk.failed or reason not in (None, *_CAN_WAIT):
        return False
    if not (talk.is_open or (turn and turn.second_guess)):
        return False
    unmet = {one.goal for one in decision.plan.unmet}
    stuck = [one for one in talk.open if one.label in unmet]
    # With nothing else open, the hand-off itself ends a request that is stuck.
    stuck = [one for one in stuck if one.acted or len(stuck) < len(talk.open) or talk.unclear]
    try:
        pick_question(ctx, view)
    except TemplateError as error:
        stuck, causes = [max(talk.open, key=lambda one: one.turn)], [f"A question could not be written: {error}."]
    for state in stuck:
        if state.acted:
            requests.say(ctx, "done", state, is_response=True, status="solved")
        else:
            requests.leave_rest_to_staff(ctx, "unmet_goal", *causes)
        requests.end(ctx, state, "done" if state.acted else "handed_off")
    if stuck or not turn or not (guess := turn.second_guess):
        return bool(stuck)
    turn.second_guess = None
    is_unanswered = talk.is_open or (reason == "no_step" and guess.requests)
    if turn.progress or not is_unanswered:
        return False
    act_on(ctx, guess)
    return True


def reason_with_manners(ctx: TicketContext, reason: str | None, causes: list[str]) -> str | None:
    """The reason to hand off now. It comes last, since it silences the agent."""
    ticket, talk, turn = ctx.ticket, ctx.conversation, ctx.conversation.turn
    if turn is None and not (talk.hand_off or talk.failed or talk.is_open):
        return reason
    if reason not in (None, *_CAN_WAIT):
        return reason
    has_spoken = ticket.agenda.replied == ticket.heard or any(one.action for one in talk.gathered)
    is_lost = turn is not None and turn.lost and not has_spoken and (reason == "no_step" or turn.covered)
    if turn and turn.lost and not is_lost and not turn.judged:
        turn.lost = turn.owes_reply = False
    _count_misses(ctx, is_lost=is_lost)
    if talk.needs_a_person:
        return talk.hand_off
    if talk.failed and (talk.gathered or talk.is_open or is_lost):
        return "reply_failed"
    is_stuck = reason in ("unmet_goal", "doubt") and not ticket.waiting_steps() and not talk.unclear
    if talk.is_open and not is_stuck:
        if reason == "doubt" and not ctx.in_shadow and ctx.tenant_state.staffed():
            return reason  # Staff are asked, which silences nobody.
        if reason in ("unmet_goal", "doubt"):
            requests.leave_rest_to_staff(ctx, str(reason), *causes)
        return None
    if is_lost or (turn and "all_well" in turn.acts) or (reason == "no_step" and turn and turn.covered):
        reason = None
    return reason or (None if ticket.asking else talk.hand_off)


def reply_is_due(ctx: TicketContext, view: View, hand_off: str | None) -> bool:
    ticket, talk = ctx.ticket, ctx.conversation
    if not talk.is_open:
        talk.question = None
    if talk.failed or not ctx.playbook.policy.speaks:
        return False
    if must_solve_again(ctx) and not hand_off:
        return True
    is_quiet = not (talk.gathered or talk.is_open or hand_off or ticket.asking or (talk.turn and talk.turn.lost))
    try:
        return not is_quiet and compose(ctx, view, hand_off) is not None
    except TemplateError:
        return True  # The step fails with that error, and the hand-off follows.


def must_solve_again(ctx: TicketContext) -> bool:
    ticket = ctx.ticket
    return ctx.conversation.solves_again and not (ticket.is_solved or ticket.belongs_to_a_person("status"))


def _count_misses(ctx: TicketContext, *, is_lost: bool) -> None:
    talk, turn = ctx.conversation, ctx.conversation.turn
    if turn is None or turn.judged or not turn.owes_reply:
        return
    turn.judged = True
    is_idle = not IDLE.isdisjoint(turn.acts)
    turn.missed = not (turn.progress or talk.gathered or is_idle) and (
        is_lost or (talk.is_open and talk.question is not None)
    )
    talk.misses = talk.misses + (not turn.restates) if turn.missed else 0 if turn.progress else talk.misses
    if talk.misses >= MOST_MISSES and ctx.playbook.policy.manners.misunderstandings:
        talk.hand_off = "not_understood"
