"""Hears a customer's message: first as the answer to the open question, then for new requests in what is left."""

from ticketplan.domain.conversation import (
    Passage,
    Question,
    Receipt,
    Remark,
    Turn,
)
from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW, Extraction
from ticketplan.domain.field_groups.messages import CustomerText
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation import requests
from ticketplan.engine.conversation.answers import MOST_CHARACTERS
from ticketplan.engine.conversation.consent import as_answer_to_a_confirmation, take_yes_or_no, withdraws
from ticketplan.engine.conversation.pieces import IDLE, Piece, joined, pieces_of
from ticketplan.engine.conversation.sequels import goes_on_from_the_last
from ticketplan.engine.conversation.wishes import clarify, remember, returns_to_a_request, share_out
from ticketplan.planner.policy.requests.clusters import unnumbered
from ticketplan.planner.policy.requests.model import Wanted
from ticketplan.text.letters import body_of
from ticketplan.text.speech_acts import Act, acts_of

_FEW_WORDS = 4


def listen(ctx: TicketContext, text: CustomerText, extraction: Extraction | None = None) -> bool:
    """Gives whether the message was only an answer to the open question, or says nothing at all."""
    ticket, talk, policy, receipt = ctx.ticket, ctx.conversation, ctx.playbook.policy, text.receipt
    if receipt is None:
        return False
    utterance = extraction and extraction.utterance
    ticket.language = receipt.language or (utterance and utterance.language) or ticket.language
    if not policy.speaks or ticket.is_with_people:
        return False
    manners, acts = policy.manners, acts_of(_without_file_names(text.text, receipt))
    earlier = talk.turn if talk.turn and talk.turn.owes_reply else None
    talk.turn = turn = Turn(acts=sorted(acts), progress=bool(earlier and earlier.progress))
    talk.failed = talk.solves_again = False
    requests.end_what_the_policy_lost(ctx)
    just_ended, talk.just_ended = talk.just_ended, None
    # An offer of help counts as an answer, so it would take a customer who waits for one off people's lists.
    is_waiting = ticket.unanswered_since not in (None, text.stamp[0]) and not (earlier and earlier.lost)
    is_waiting = is_waiting or ticket.asking or bool(ticket.missions)
    for passage in talk.gathered:
        # This message reopens the ticket, whatever they were to set.
        passage.status, passage.is_response = None, passage.is_response or passage.is_answer
    pieces = pieces_of(text, receipt, extraction) if policy.requests else []
    question = talk.question if talk.question and talk.question.number == receipt.question else None
    wanted = _wanted(ctx, question)
    if question and question.kind == "confirm":
        acts = as_answer_to_a_confirmation(ctx, question, text.text, acts)
    is_free_text = wanted is not None and wanted.type == "text"
    takes_the_offer = talk.offered_person and "yes" in acts and not _takes_a_yes(question, wanted)
    by_model = not is_free_text and any(piece.plausible == (PERSON,) for piece in pieces)
    # "One person" answers for how many.
    is_a_count = wanted and wanted.type == "number" and len(text.text.split()) <= _FEW_WORDS and _has_values(pieces)
    if manners.person and not is_a_count and ("person" in acts or by_model or takes_the_offer):
        talk.hand_off = "asked_for_a_person"
        return False
    if manners.thanks and "all_well" in acts and not (wanted and (wanted.values or wanted.type in ("text", "yes_no"))):
        for state in [one for one in talk.open if not requests.has_set_off(ctx, one)]:
            requests.end(ctx, state, "withdrawn")
        turn.covered = turn.judged = True
        talk.unclear = None
        requests.say(ctx, "glad", is_response=True, status="solved")
        return True
    turn.acts = sorted(acts - {"all_well"})
    if not (talk.is_open or acts & {"yes", "no"}) and acts & {"greeting", "thanks"}:
        turn.lost = turn.owes_reply = (manners.greeting if "greeting" in acts else manners.thanks) and not is_waiting
        turn.covered = turn.lost
        remember(ctx, pieces)
        return manners.greeting and "greeting" in acts
    if not policy.requests:
        return False
    turn.owes_reply = turn.covered = True
    if question and question.kind == "confirm" and acts & {"yes", "no"} and not receipt.attachments:
        take_yes_or_no(ctx, question, receipt, is_yes="yes" in acts)
        return True
    if "repeat" in acts and talk.last_text and not talk.is_open:
        talk.gathered.append(Passage(text=talk.last_text, of_request=True, is_response=True, status="solved"))
        return True
    if not _leaves_the_yes(ctx, pieces, acts):
        requests.doubt_the_yes(ctx, question)
    if talk.is_open and acts & IDLE and not acts & {"yes", "no"} and not receipt.attachments:
        return True
    if not talk.is_open and goes_on_from_the_last(ctx, just_ended, pieces, receipt):
        return True
    if wanted and wanted.type == "attachment" and not receipt.attachments:
        turn.acts = [*turn.acts, "cannot_answer"]
    names = {unnumbered(label)[0] for label in question.bindings} if question else set()
    is_about_it = "affirms" in acts or any(names.intersection(piece.plausible) for piece in pieces)
    turn.restates = bool(names) and is_about_it and not acts & {"denies", "corrects"}
    if is_free_text and question and not _breaks_off(pieces, question, text):
        lines = filter(None, map(str.strip, body_of(text.text).splitlines()))
        whole = Remark(text="\n".join(lines)[:MOST_CHARACTERS], acts=sorted(acts))
        pieces = [Piece(joined([one.remark for one in pieces]).model_copy(update=vars(whole)), (NOTHING,))]
    elif manners.withdrawals:
        pieces = [piece for piece in pieces if not withdraws(ctx, piece, question, wanted)]
    if question and returns_to_a_request(ctx, pieces, question, wanted):
        return True
    opened = len(talk.requests)
    if talk.unclear and question and question.kind == "clarify":
        pieces = clarify(ctx, talk.unclear, question, pieces)
    share_out(ctx, pieces, question, wanted, receipt)
    turn.lost = turn.lost and not is_waiting
    return question is not None and len(talk.requests) == opened and turn.covered


def _leaves_the_yes(ctx: TicketContext, pieces: list[Piece], acts: frozenset[Act]) -> bool:
    """Only words that are plainly about something else do. "Can you wait a little?" is a question too."""
    if acts & {"wait", "corrects", "denies"}:
        return False
    others = ctx.playbook.policy.requests.keys() - {one.name for one in ctx.conversation.open if one.yes}
    wishes = [piece for piece in pieces if piece.has("asks") and not piece.has("nudge", "how_next")]
    is_apart = all(
        piece.has("adds") or (len(piece.plausible) == 1 and piece.plausible[0] in others) for piece in wishes
    )
    return bool(acts & {*IDLE, "affirms", "withdraw", "asks", "how_next"}) and (is_apart or bool(acts & IDLE))


def _has_values(pieces: list[Piece]) -> bool:
    return any(piece.remark.found for piece in pieces)


def _breaks_off(pieces: list[Piece], question: Question, text: CustomerText) -> bool:
    """Any words answer a question for free text, unless they plainly withdraw or ask for something else."""
    own = unnumbered(question.request or "")[0]
    return any(
        (piece.has("withdraw") and (piece.plausible == (WITHDRAW,) or len(text.text.split()) <= _FEW_WORDS))
        or (piece.has("asks") and len(piece.plausible) == 1 and piece.plausible[0] not in (own, NOTHING, OTHER))
        for piece in pieces
    )


def _takes_a_yes(question: Question | None, wanted: Wanted | None) -> bool:
    return question is not None and (
        question.kind in ("confirm", "clarify") or (wanted is not None and wanted.type == "yes_no")
    )


def _wanted(ctx: TicketContext, question: Question | None) -> Wanted | None:
    state = ctx.conversation.request(question.request) if question else None
    request = state and ctx.playbook.policy.requests.get(state.name)
    return request.collect.get(question.name or "") if request and question and question.key else None


def _without_file_names(text: str, receipt: Receipt) -> str:
    for name in filter(None, (one.get("name") for one in receipt.attachments)):
        text = text.replace(name, "")
    return text
