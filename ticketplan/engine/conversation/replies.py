"""A turn gets one reply. Steps' texts are gathered while more may follow, and the last step to speak sends them all."""

from collections.abc import Collection

from pydantic import Field

from ticketplan.domain.conversation import Passage, Question
from ticketplan.domain.facts import View
from ticketplan.domain.keys import digest
from ticketplan.domain.stored import Stored
from ticketplan.engine.context import REPLY_STEP, Step, TicketContext
from ticketplan.engine.conversation.questions import pick_question
from ticketplan.engine.conversation.requests import wish_of
from ticketplan.engine.conversation.stock_texts import stock_text
from ticketplan.planner.policy.conditions import holds
from ticketplan.planner.policy.manners import StockText
from ticketplan.planner.policy.model import Action

_ACKNOWLEDGEMENTS_KEPT = 20
_DRAFTED_KEPT = 20
_WISHES_TOLD = 10
# The customer is not the one to hear of these, or cannot be reached.
_UNTOLD = ("stranger", "bounced", "erased", "approval_withdrawn", "reply_failed")
_SOLVED = ("solved", "closed")


class Composed(Stored):
    """A reply, with what its being sent changes in the conversation."""

    text: str
    status: str | None = None
    is_response: bool = False
    is_answer: bool = False
    question: Question | None = None
    own: list[str] = Field(default_factory=list)
    """The texts in it that the policy's author wrote."""
    acknowledgements: list[str] = Field(default_factory=list)
    last: Passage | None = None
    results: list[Passage] = Field(default_factory=list)
    """What it tells of requests."""
    unasked: list[str] = Field(default_factory=list)
    """Steps whose question gave way to another."""
    tells_to_wait: bool = False
    offers_person: bool = False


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
    return any(
        holds(goal.when, after) and not holds(goal.want, after) for goal in policy.goals if not holds(goal.when, values)
    )


def passage_of(step: Step, text: str, status: str | None) -> Passage:
    label, duty = step.ctx.duty_of(step.action)
    if duty and label:
        request = step.view.requests[label].request
        status = status or (request.status if duty.role == "reply" else "solved" if duty.role == "refuse" else None)
    asks = step.action.wait is not None or (status == "pending" and not duty and not step.kind.drafting)
    return Passage(
        text=text,
        action=step.action.name,
        status=status,
        is_response=step.kind.is_response,
        asks=asks,
        of_request=bool(duty),
    )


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
    notice = None if last else _notice(ctx, passages + asked, hand_off, is_asking=bool(question or asked))
    if question and not (passages or owes or notice) and question.is_same(talk.question):
        return None
    is_lost = owes and turn is not None and turn.lost and not (hand_off or passages or asked or question)
    is_lost = is_lost and ctx.ticket.agenda.replied != ctx.ticket.heard
    reply = Composed(text="", question=question, last=last, unasked=[one.action for one in asked[1:] if one.action])
    reply.own = [one.text for one in (*passages, *asked) if one.action] + (
        [question.text] if question and question.kind != "clarify" else []
    )
    reply.results = [one for one in passages if one.of_request]
    parts = [_unless_repeated(ctx, one, reply) for one in passages]
    parts += [stock_text(ctx, notice)] if notice else []
    if is_lost:
        parts += _offer_of_help(ctx, reply)
    elif question or asked:
        parts += [*_lead_in(ctx, question, reply), question.text if question else asked[0].text]
    if not parts:
        return None
    said = [*passages, *asked[:1]]
    asks = bool(question or asked or (is_lost and reply.offers_person))
    reply.text = _unlike_the_last(ctx, "\n\n".join(dict.fromkeys(parts)), asks=asks, notice=notice)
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
        turn.owes_reply = turn.reminds = turn.missed = False


def note_released(ctx: TicketContext, text: str) -> None:
    """A person has sent the draft. If they changed its question, the customer's answer is not to ours."""
    question = ctx.conversation.question
    if question and question.sent_at is None and " ".join(question.text.split()) in " ".join(text.split()):
        _count_from_now(ctx, question)
    ctx.conversation.with_staff, ctx.conversation.drafted = True, []


def _count_from_now(ctx: TicketContext, question: Question) -> None:
    manners = ctx.playbook.policy.manners
    question.sent_at, question.until = ctx.now, ctx.now + manners.remind_after if manners.reminders else None


def _notice(ctx: TicketContext, passages: list[Passage], hand_off: str | None, *, is_asking: bool) -> StockText | None:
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


def _cannot_be_reached(ctx: TicketContext) -> bool:
    playbook = ctx.playbook
    failed = [name for name, bar in ctx.ticket.agenda.barred.items() if bar.reason in ("capped", "bounced")]
    return any(one.name in failed and playbook.kind(one).speaks_to_customer for one in playbook.policy.actions)


def _lead_in(ctx: TicketContext, question: Question | None, reply: Composed) -> list[str]:
    turn, manners = ctx.conversation.turn, ctx.playbook.policy.manners
    if question is None or turn is None or not turn.owes_reply:
        return []
    if turn.reminds:
        return [stock_text(ctx, "reminder")]
    if "cannot_answer" in turn.acts and manners.greeting and question.kind != "confirm":
        reply.offers_person = True
        return [stock_text(ctx, "offer_person")]
    if turn.not_found and question.kind == "choose":
        return [stock_text(ctx, "not_found")]
    if turn.missed and question.kind == "confirm":
        return [stock_text(ctx, "what_to_change" if {"denies", "corrects"} & set(turn.acts) else "plain_yes")]
    return [stock_text(ctx, "not_understood")] * turn.missed


def _offer_of_help(ctx: TicketContext, reply: Composed) -> list[str]:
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
    return [stock_text(ctx, opening), stock_text(ctx, "can_help_with" if wishes else "how_can_we_help", wishes=wishes)]


def _unless_repeated(ctx: TicketContext, passage: Passage, reply: Composed) -> str:
    ticket, talk = ctx.ticket, ctx.conversation
    if passage.is_answer or passage.of_request or not passage.action:
        return passage.text
    reply.acknowledgements.append(known := digest(passage.text.strip())[:16])
    if known not in talk.acknowledged or not _minds_repeats(ctx) or ticket.agenda.writes_this_turn:
        return passage.text
    return stock_text(ctx, "noted" if ticket.agenda.replied != ticket.heard else "nothing_new")


def _unlike_the_last(ctx: TicketContext, text: str, *, asks: bool, notice: StockText | None) -> str:
    agenda = ctx.ticket.agenda
    if not agenda.last_reply or agenda.last_reply != digest(text.strip()) or not _minds_repeats(ctx):
        return text
    has_acted = agenda.writes_this_turn or any(one.acted and one.stage != "gone" for one in ctx.conversation.requests)
    if asks or has_acted:
        return f"{stock_text(ctx, 'still_needed' if asks else 'done_too')}\n\n{text}"
    other = stock_text(ctx, "nothing_new")
    return (
        stock_text(ctx, "noted")
        if other == text
        else stock_text(ctx, "noted_again")
        if text == stock_text(ctx, "noted")
        else other
    )


def _minds_repeats(ctx: TicketContext) -> bool:
    turn = ctx.conversation.turn
    return ctx.playbook.policy.manners.repeats and not (turn and "repeat" in turn.acts)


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
