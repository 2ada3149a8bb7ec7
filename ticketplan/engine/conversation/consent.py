"""The customer's yes or no to a confirmation, and their taking a request back."""

from ticketplan.domain.conversation import (
    Question,
    Receipt,
    RequestState,
    Yes,
)
from ticketplan.domain.extraction import WITHDRAW
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation import requests
from ticketplan.engine.conversation.candidates import takes_back_a_part
from ticketplan.engine.conversation.pieces import Piece, is_answer_to
from ticketplan.engine.waits import end_wait
from ticketplan.planner.policy.requests.clusters import numbered, unnumbered
from ticketplan.planner.policy.requests.model import Wanted
from ticketplan.planner.policy.texts import versions
from ticketplan.text.speech_acts import Act, acts_of, says_yes_to


def as_answer_to_a_confirmation(
    ctx: TicketContext, question: Question, text: str, acts: frozenset[Act]
) -> frozenset[Act]:
    # "All good" may mean "go ahead" as well as "no need", so it is neither.
    if "all_well" in acts and "yes" in acts_of(f"yes, {text}"):
        return acts - {"all_well"}
    if "yes_again" not in acts or len(question.bindings) != 1:
        return acts
    [name] = (unnumbered(label)[0] for label in question.bindings)
    request = ctx.playbook.policy.requests.get(name)
    is_yes = request is not None and says_yes_to(text, " ".join([name, *versions(request.describe)]))
    return frozenset({"yes", "affirms"}) if is_yes else acts


def take_yes_or_no(ctx: TicketContext, question: Question, receipt: Receipt, *, is_yes: bool) -> None:
    talk = ctx.conversation
    for state in [one for one in talk.open if one.label in question.bindings and not one.acted]:
        if not is_yes:
            _withdraw(ctx, state)
        elif receipt.by_requester and (receipt.verified or not state.verified) and not _was_changed(state, question):
            state.yes = Yes(binding=question.bindings[state.label], language=question.language)
            requests.note(ctx, state, "confirmed")
            if (asked := numbered(f"{state.name}.confirm", state.number)) in ctx.ticket.agenda.waits:
                end_wait(ctx, asked, "answered")
            requests.read_again(ctx, state.label)
            assert talk.turn is not None
            talk.turn.answered = True


def _was_changed(state: RequestState, question: Question) -> bool:
    """Whether the customer has said more since it was asked. "Make it Friday" and then "yes" is a "yes, but"."""
    return any(remark.number > question.number for remark in state.remarks)


def withdraws(ctx: TicketContext, piece: Piece, question: Question | None, wanted: Wanted | None) -> bool:
    talk = ctx.conversation
    if not (piece.has("withdraw") or piece.plausible == (WITHDRAW,)) or not (talk.requests or talk.unclear):
        return False
    # "I don't want it any more" may be the reason that was asked for.
    if wanted and wanted.values and question and is_answer_to(piece, question, wanted):
        return False
    if any(takes_back_a_part(one, piece.remark.text) for one in talk.open if not one.acted):
        piece.remark.acts = [*piece.remark.acts, "corrects"]
        return False
    named = [one for one in talk.requests if one.is_named_in(piece.remark.text)]
    meant = [one for one in talk.open if one.name == piece.plausible[0]]
    asked = [one for one in talk.open if question and one.label in (question.request, *question.bindings)]
    targets = [one for one in named if one.stage == "active"] or named[-1:] or meant or asked
    if not targets and talk.unclear:
        talk.unclear = None
        requests.say(ctx, "left_as_it_is", is_response=True, status="solved")
        return True
    last_turn = [one for one in talk.requests if one.turn == talk.requests[-1].turn]
    targets = targets or talk.open or [one for one in last_turn if one.acted] or last_turn[-1:]
    if (
        not any(one.stage == "active" for one in targets)
        and piece.plausible[0] in ctx.playbook.policy.requests
        and piece.has("asks")
        and piece.plausible[0] != targets[0].name
    ):
        return False
    for state in targets:
        _withdraw(ctx, state)
    return True


def _withdraw(ctx: TicketContext, state: RequestState) -> None:
    duties, talk = ctx.playbook.policy.duties, ctx.conversation
    if state.acted:
        requests.say(ctx, "already_done", state, is_response=True, status="solved", offers_person=True)
    elif any(duties.get(name, ("",))[0] == state.label for name in ctx.ticket.missions):
        requests.leave_rest_to_staff(ctx, "request", f"The customer takes {state.label} back, and it is under way.")
        requests.say(ctx, "under_way", state)
    elif state.stage == "active":
        requests.end(ctx, state, "withdrawn")
        requests.say(ctx, "withdrawn", state, is_response=True, status="solved")
    elif not talk.gathered:
        requests.say(ctx, "left_as_it_is", is_response=True, status="solved")
    if talk.turn:
        talk.turn.progress = True
