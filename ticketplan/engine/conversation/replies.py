"""Composes a turn's one reply, and notes what its being sent changes."""

from ticketplan.domain.conversation import Composed, Passage, Question
from ticketplan.domain.facts import View
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation.courtesies import (
    lead_in,
    notice_of,
    offer_of_help,
    unless_repeated,
    unlike_the_last,
)
from ticketplan.engine.conversation.questions import pick_question
from ticketplan.engine.conversation.stock_texts import stock_text

_ACKNOWLEDGEMENTS_KEPT = 20
_DRAFTED_KEPT = 20
_SOLVED = ("solved", "closed")


def compose(
    ctx: TicketContext, view: View, hand_off: str | None = None, last: Passage | None = None
) -> Composed | None:
    """Results, then what the customer waits for, then at most one question. Raises TemplateError.

    With `last`, a step of the policy sends it. Otherwise the ticket is about to rest, or to be handed off.
    """
    talk, turn = ctx.conversation, ctx.conversation.turn
    unsent = [] if ctx.ticket.has_draft else talk.drafted
    passages = list({one.text: one for one in (*unsent, *talk.gathered, *filter(None, [last]))}.values())
    asked = [one for one in passages if one.asks]
    passages = [one for one in passages if not one.asks]
    question = None if last or hand_off or asked else pick_question(ctx, view)
    owes = turn is not None and turn.owes_reply and last is None
    notice = None if last else notice_of(ctx, passages + asked, hand_off, is_asking=bool(question or asked))
    if question and not (passages or owes or notice) and question.is_same(talk.question):
        return None
    is_lost = owes and turn is not None and turn.lost and not (hand_off or passages or asked or question)
    is_lost = is_lost and ctx.ticket.agenda.replied != ctx.ticket.heard
    reply = Composed(text="", question=question, last=last, unasked=[one.action for one in asked[1:] if one.action])
    reply.own = [one.text for one in (*passages, *asked) if one.action] + (
        [question.text] if question and question.kind != "clarify" else []
    )
    reply.offers_person = any(one.offers_person for one in passages)
    reply.results = [one for one in passages if one.of_request]
    parts = [unless_repeated(ctx, one, reply) for one in passages]
    parts += [stock_text(ctx, notice)] if notice else []
    if is_lost:
        parts += offer_of_help(ctx, reply)
    elif question or asked:
        parts += [*lead_in(ctx, question, reply), question.text if question else asked[0].text]
    if not parts:
        return None
    said = [*passages, *asked[:1]]
    asks = bool(question or asked or (is_lost and reply.offers_person))
    reply.text = unlike_the_last(ctx, "\n\n".join(dict.fromkeys(parts)), asks=asks)
    reply.is_response = bool(question) or any(one.is_response for one in said)
    reply.tells_to_wait = notice is not None
    is_acknowledged = any(one.action and not (one.is_answer or one.of_request) for one in said)
    is_owed = bool(hand_off or talk.hand_off) or (
        talk.owed and not any(one.is_answer and not one.of_request for one in said)
    )
    is_owed |= is_acknowledged and any(one.of_request for one in said)
    reply.is_answer = (asks or is_lost or any(one.is_answer for one in said)) and not (is_owed or (notice and not asks))
    reply.status = _status(
        ctx, said, asks=bool(question or (is_lost and asks)), is_owed=is_owed or bool(notice), hand_off=hand_off
    )
    return reply


def note_sent(ctx: TicketContext, reply: Composed, *, is_draft: bool, overtaken: bool) -> None:
    ticket, talk = ctx.ticket, ctx.conversation
    manners, turn = ctx.playbook.policy.manners, talk.turn
    if question := reply.question:
        question.number, question.reminded = talk.next_number(), bool(turn and turn.reminds)
        question.after = ticket.message.stamp if ticket.message else None
        if not is_draft:
            _count_from_now(ctx, question)
    talk.question, talk.gathered, talk.offered_person = question, [], reply.offers_person
    if talk.requests and reply.own and not question:
        talk.last_text = reply.text
    talk.drafted_status = reply.status if is_draft else None
    told = {one.text for one in reply.results}
    talk.drafted = [one for one in talk.drafted if one.text not in told] + reply.results * is_draft
    del talk.drafted[:-_DRAFTED_KEPT]
    talk.told_to_wait = reply.tells_to_wait or (talk.told_to_wait and (ticket.asking or bool(talk.hand_off)))
    if reply.acknowledgements and manners.repeats:
        talk.acknowledged = list(dict.fromkeys([*talk.acknowledged, *reply.acknowledgements]))[-_ACKNOWLEDGEMENTS_KEPT:]
    for name in reply.unasked:
        if wait := ticket.agenda.waits.get(name):
            wait.shown, wait.until = False, None
    if turn and not overtaken:
        turn.owes_reply = turn.reminds = turn.missed = turn.outdated = False


def note_released(ctx: TicketContext, text: str) -> None:
    """A person has sent the draft. If they changed its question, the customer's answer is not to ours."""
    question = ctx.conversation.question
    if question and question.sent_at is None and " ".join(question.text.split()) in " ".join(text.split()):
        _count_from_now(ctx, question)
    ctx.conversation.with_staff, ctx.conversation.drafted = True, []


def _count_from_now(ctx: TicketContext, question: Question) -> None:
    manners = ctx.playbook.policy.manners
    question.sent_at, question.until = ctx.now, ctx.now + manners.remind_after if manners.reminders else None


def _status(ctx: TicketContext, said: list[Passage], *, asks: bool, is_owed: bool, hand_off: str | None) -> str | None:
    """A ticket is never solved while the customer still waits for something."""
    statuses = [one.status for one in sorted(said, key=lambda one: not one.of_request) if one.status]
    status = "pending" if asks else statuses[-1] if statuses else None
    if any(one.of_request and one.status == "open" for one in said) and status in _SOLVED:
        return "open"
    if any(one.asks for one in said) and status in _SOLVED:
        return next((one.status for one in said if one.asks), None)
    if hand_off:
        return "open" if status in ("pending", *_SOLVED) else status
    return "open" if status in _SOLVED and (is_owed or ctx.conversation.is_open) else status
