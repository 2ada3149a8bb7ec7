"""What can be said of a customer's message as it arrives, before a model has read it."""

from datetime import datetime

from ticketplan.domain.conversation import Receipt
from ticketplan.domain.events import Created, Message, Stamp
from ticketplan.domain.strangers import is_requester
from ticketplan.engine.context import TicketContext
from ticketplan.text.speech_acts import acts_of


def receipt_of(ctx: TicketContext, data: Created | Message, stamp: Stamp, arrival: datetime, sent_to: str) -> Receipt:
    receipt = Receipt(language=data.language, attachments=[one.model_dump() for one in data.attachments])
    if ctx.playbook.policy.requests:
        receipt.by_requester, receipt.verified = (
            is_requester(ctx.ticket, ctx.requester, data.author),
            data.author.verified,
        )
        # What was written on a merged ticket answers the question that was asked there.
        question = ctx.conversation.question if sent_to == ctx.ticket.subject else None
        # A message that crossed the question, or that is older than what led to it, does not answer it.
        if (
            question
            and question.sent_at
            and question.sent_at <= arrival
            and not (question.after and stamp[0] < question.after[0])
        ):
            receipt.question = question.number
    return receipt


def is_only_thanks(ctx: TicketContext, data: Message) -> bool:
    """Such a message begins no turn, so it opens, escalates and reopens nothing."""
    ticket = ctx.ticket
    if data.author.role != "customer" or data.attachments or ticket.message is None or ticket.agenda.waits:
        return False
    if not ctx.playbook.policy.manners.thanks or ctx.conversation.unclear or data.by_a_machine:
        return False
    acts = acts_of(data.body)
    if "all_well" not in acts:
        # On a solved ticket, "ok" or "perfect, thanks" agrees to nothing.
        talk = ctx.conversation
        has_lapsed = talk.just_ended is not None and talk.just_ended.status == "withdrawn" and "thanks" not in acts
        is_over = (
            ticket.is_solved and not (talk.offered_person or has_lapsed) and ("thanks" in acts or bool(talk.requests))
        )
        return is_over if "yes" in acts else "thanks" in acts
    # That all is well also calls off what is still to be done, and that takes a turn.
    return not (ticket.unanswered or ticket.unread or ticket.work or ticket.waiting_steps() or ticket.asking)


def note_thanks(ctx: TicketContext) -> None:
    ticket = ctx.ticket
    own = ticket.agenda.written.get("status")
    ctx.conversation.solves_again = bool(
        own and own[1] == "solved" and ticket.message and own[0] >= ticket.message.stamp
    )
