"""The stock texts around a reply's own: notices, lead-ins, the offer of help, and what takes a repeat's place."""

from ticketplan.domain.conversation import Composed, Passage, Question
from ticketplan.domain.keys import digest
from ticketplan.engine.context import REPLY_STEP, TicketContext
from ticketplan.engine.conversation.requests import wish_of
from ticketplan.engine.conversation.stock_texts import stock_text
from ticketplan.planner.policy.manners import StockText

_WISHES_TOLD = 10
# The customer is not the one to hear of these, or cannot be reached.
_UNTOLD = ("stranger", "bounced", "erased", "approval_withdrawn", "reply_failed")


def notice_of(
    ctx: TicketContext, passages: list[Passage], hand_off: str | None, *, is_asking: bool
) -> StockText | None:
    ticket, talk = ctx.ticket, ctx.conversation
    is_due = bool(passages) or is_asking or ticket.agenda.replied != ticket.heard
    # People see every ticket in draft mode anyway, and a draft would only be one more thing for them to do.
    if not ctx.playbook.policy.manners.notices or ctx.mode_of(REPLY_STEP) == "draft" or ticket.has_draft:
        return None
    if hand_off:
        is_due = (
            (is_due and ticket.unanswered_since is not None)
            or bool(passages)
            or (talk.is_open and not talk.told_to_wait)
        )
        return "handed_off" if is_due and hand_off not in _UNTOLD and not _cannot_be_reached(ctx) else None
    if not is_due or _cannot_be_reached(ctx):
        return None
    if talk.hand_off and not talk.told_to_wait:
        return "rest_for_staff"
    if any(one.action and not (one.is_answer or one.of_request) for one in passages):
        return None
    if ticket.asking and not talk.told_to_wait:
        return "waiting_for_staff"
    if passages or is_asking:
        return None
    return "still_waiting" if ticket.asking else "under_way" if talk.open else None


def lead_in(ctx: TicketContext, question: Question | None, reply: Composed) -> list[str]:
    turn, manners = ctx.conversation.turn, ctx.playbook.policy.manners
    if question and turn and turn.outdated:
        return [stock_text(ctx, "outdated")]
    if question is None or turn is None or not turn.owes_reply:
        return []
    if turn.reminds:
        return [stock_text(ctx, "reminder")]
    if "wait" in turn.acts:
        return [stock_text(ctx, "no_hurry")]
    if "cannot_answer" in turn.acts and not turn.progress and manners.greeting and question.kind != "confirm":
        reply.offers_person = True
        return [stock_text(ctx, "offer_person")]
    if turn.not_found and question.kind == "choose":
        return [stock_text(ctx, "not_found")]
    if turn.missed and question.kind == "confirm":
        return [stock_text(ctx, "what_to_change" if {"denies", "corrects"} & set(turn.acts) else "plain_yes")]
    return [stock_text(ctx, "not_understood")] * turn.missed


def offer_of_help(ctx: TicketContext, reply: Composed) -> list[str]:
    turn, message = ctx.conversation.turn, ctx.ticket.message
    assert turn is not None
    if "thanks" in turn.acts:
        return [stock_text(ctx, "welcome")]
    reply.offers_person = True
    opening: StockText = (
        "not_understood" if turn.missed else "file_received" if message and message.attachments else "greeting"
    )
    names = [name for name, one in ctx.playbook.policy.requests.items() if one.do or one.reply]
    wishes = [wish_of(ctx, name) for name in names[:_WISHES_TOLD]]
    offer = stock_text(ctx, "can_help_with" if wishes else "how_can_we_help", wishes=wishes)
    return [offer] if opening == "greeting" and ctx.conversation.offered_person else [stock_text(ctx, opening), offer]


def unless_repeated(ctx: TicketContext, passage: Passage, reply: Composed) -> str:
    ticket, talk = ctx.ticket, ctx.conversation
    if passage.is_answer or passage.of_request or not passage.action:
        return passage.text
    reply.acknowledgements.append(known := digest(passage.text.strip())[:16])
    if known not in talk.acknowledged or not _minds_repeats(ctx) or ticket.agenda.writes_this_turn:
        return passage.text
    return stock_text(ctx, "noted" if ticket.agenda.replied != ticket.heard else "nothing_new")


def unlike_the_last(ctx: TicketContext, text: str, *, asks: bool) -> str:
    agenda = ctx.ticket.agenda
    if not agenda.last_reply or agenda.last_reply != digest(text.strip()) or not _minds_repeats(ctx):
        return text
    has_acted = agenda.writes_this_turn or any(one.acted and one.stage != "gone" for one in ctx.conversation.requests)
    if asks or has_acted:
        turn = ctx.conversation.turn
        lead: StockText = "done_too" if not asks else "taken" if turn and turn.progress else "still_needed"
        return f"{stock_text(ctx, lead)}\n\n{text}"
    nothing_new, noted = stock_text(ctx, "nothing_new"), stock_text(ctx, "noted")
    if text == nothing_new:
        return noted
    return stock_text(ctx, "noted_again") if text == noted else nothing_new


def _cannot_be_reached(ctx: TicketContext) -> bool:
    playbook = ctx.playbook
    failed = [name for name, bar in ctx.ticket.agenda.barred.items() if bar.reason in ("capped", "bounced")]
    return any(one.name in failed and playbook.kind(one).speaks_to_customer for one in playbook.policy.actions)


def _minds_repeats(ctx: TicketContext) -> bool:
    turn = ctx.conversation.turn
    return ctx.playbook.policy.manners.repeats and not (turn and "repeat" in turn.acts)
