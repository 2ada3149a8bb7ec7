"""Shares a message out among the open requests and new ones. What no request covers is left to staff."""

import re

from ticketplan.domain.conversation import (
    Mentioned,
    Question,
    Receipt,
    Remark,
    RequestState,
    Unclear,
)
from ticketplan.domain.extraction import NOTHING, OTHER, WITHDRAW
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation import requests
from ticketplan.engine.conversation.pieces import Piece, is_answer_to, joined
from ticketplan.planner.policy.requests.clusters import numbered
from ticketplan.planner.policy.requests.model import Wanted
from ticketplan.text.choices import Option, choose
from ticketplan.text.sentences import count_words

_BACKGROUND_KEPT = 3
_A_NUMBER = 4
_STRAY_WORDS = 4
_A_NUMBER_FIRST = re.compile(r"\d{1,2}[.)] ")
_TOO_LONG_TO_ASK_AGAIN = 300
UNCOVERED = "The customer also asks for something that no request covers."


def share_out(
    ctx: TicketContext, pieces: list[Piece], question: Question | None, wanted: Wanted | None, receipt: Receipt
) -> None:
    talk, policy, turn = ctx.conversation, ctx.playbook.policy, ctx.conversation.turn
    assert turn is not None
    asked = talk.request(question.request) if question else None
    current = asked if asked and asked.stage == "active" else next(reversed(talk.open), None)
    answering = [bool(question and current is asked and is_answer_to(piece, question, wanted)) for piece in pieces]
    groups: dict[tuple[str, ...], list[Remark]] = {}
    own: list[Remark] = []
    target, guess = own, None
    for piece, is_answer in zip(pieces, answering, strict=True):
        names = tuple(name for name in piece.plausible if name in policy.requests)
        leads = piece.plausible[0] in names
        is_wish = piece.has("asks", "adds") and not piece.has("corrects")
        is_apart = len(piece.plausible) == 1 or (any(answering) and not is_answer)
        if current and leads and current.name in names:
            piece.remark.asks_anew, target = piece.has("asks", "adds", "other") and not is_answer, own
        elif leads and (current is None or (is_wish and is_apart)) and _may_open(ctx, current):
            target = groups.setdefault(names if len(names) > 1 else _reading(ctx, piece), [])
        elif is_answer:
            target = own
            # In "1. Could you also send the invoice?", the number is a sentence of its own.
            if _is_leftover(piece) and _A_NUMBER_FIRST.match(piece.remark.text):
                groups.setdefault((OTHER,), []).append(piece.remark)
        elif _is_leftover(piece) and (
            any(answering) or groups or any(p.plausible[0] in policy.requests for p in pieces)
        ):
            groups.setdefault((OTHER,), []).append(piece.remark)
            continue
        elif (names and _may_open(ctx, current) and not (current and current.name in names)) or (
            piece.plausible[0] == OTHER and not names and (not current or _is_a_matter(piece))
        ):
            guess = guess or Unclear(requests=list(piece.plausible if names else ()), remark=piece.remark)
        target.append(piece.remark)
    _merge_unsure(groups)
    if (
        current
        and own
        and (not groups or any(answering) or any(one.asks_anew or "corrects" in one.acts for one in own))
    ):
        _tell(ctx, current, joined(own), question if current is asked else None, receipt)
        own = []
    wishes = [names for names in groups if names != (OTHER,)]
    for names, remarks in groups.items():
        remark = joined([*own, *remarks] if names in wishes[:1] else remarks)
        if again := next((one for one in reversed(talk.open) if (one.name,) == names), None):
            _tell(ctx, again, remark.model_copy(update={"asks_anew": True}), None, receipt)
            continue
        act_on(ctx, Unclear(requests=list(names), remark=remark, verified=receipt.verified))
        # "Cancel order 7, and change its address": what was said for the first may serve the next.
        talk.background = [remark.model_copy(update={"acts": [*remark.acts, "other_request"]})]
    if groups:
        talk.background = []
    elif pieces:
        whole = joined([piece.remark for piece in pieces])
        turn.second_guess = guess and guess.model_copy(update={"remark": whole, "verified": receipt.verified})
        if not talk.is_open and not talk.gathered:
            # What is taken back here may have been asked for on another ticket, so a person must read it.
            is_clear = guess is not None or any(piece.plausible == (WITHDRAW,) for piece in pieces)
            # So must "But it has not arrived", which disputes what a request has just said.
            is_clear = is_clear or bool(talk.requests)
            turn.lost, turn.covered = not is_clear and len(whole.text) < _TOO_LONG_TO_ASK_AGAIN, False
            # "It is about order 7" is an opening, as a greeting is.
            if turn.lost and not talk.background and any(map(str.isdigit, whole.text)):
                turn.acts = [*turn.acts, "greeting"]
            remember(ctx, pieces)


def act_on(ctx: TicketContext, guess: Unclear) -> None:
    """Open the request, ask which it is, or leave it to staff."""
    talk, policy = ctx.conversation, ctx.playbook.policy
    names = [name for name in guess.requests if name in policy.requests]
    if names and len(guess.requests) == 1:
        remarks = [*_background(ctx, names[0], guess.remark), guess.remark]
        # "No, only the shipping" turns down what was shown, and asks for something else in its place.
        acts = set(guess.remark.acts)
        is_only_a_question = not (policy.requests[names[0]].do or policy.requests[names[0]].hand_off)
        replaces = "denies" in acts or (acts & {"corrects", "only"} and not ("other" in acts or is_only_a_question))
        for state in talk.open if replaces and "adds" not in acts else ():
            if state.name != names[0] and numbered(f"{state.name}.confirm", state.number) in ctx.ticket.agenda.waits:
                requests.end(ctx, state, "withdrawn")
        requests.open_request(ctx, names[0], remarks, verified=guess.verified)
    elif names and policy.manners.clarification:
        talk.unclear = guess.model_copy(update={"requests": names})
    else:
        if policy.manners.leftovers or not talk.is_open:
            requests.leave_rest_to_staff(ctx, "not_covered", *[UNCOVERED] * bool(talk.requests))
        if talk.turn:
            talk.turn.covered = False
    if talk.turn:
        talk.turn.progress = True


def clarify(ctx: TicketContext, unclear: Unclear, question: Question, pieces: list[Piece]) -> list[Piece]:
    """Gives the pieces that are left."""
    said, names = joined([piece.remark for piece in pieces]), unclear.requests
    labels = question.listed.labels if question.listed else [""]
    picked = [names[at] for at in choose(said.text, [Option("", one) for one in labels], asked=True, many=False).picked]
    read = [piece.plausible[0] for piece in pieces if len(piece.plausible) == 1]
    if len(names) == 1:
        picked = names if "affirms" in said.acts else []
    picked = [name for name in read if name in names][:1] or picked
    if not picked and any(name in ctx.playbook.policy.requests for name in read):
        ctx.conversation.unclear = None
        return pieces
    if picked or "denies" in said.acts or OTHER in read:
        ctx.conversation.unclear = None
        # A number here counts the requests, and says nothing about any of them.
        remark = joined([unclear.remark, said]) if len(said.text) > _A_NUMBER else unclear.remark
        for name in picked or [OTHER]:
            act_on(ctx, Unclear(requests=[name], remark=remark, verified=unclear.verified))
    return []


def returns_to_a_request(ctx: TicketContext, pieces: list[Piece], question: Question, wanted: Wanted | None) -> bool:
    """Whether it only recalls a request whose question has had to wait, as "And the other parcel?" does."""
    if len(pieces) != 1 or pieces[0].remark.found or pieces[0].has("corrects", "denies"):
        return False
    piece, talk = pieces[0], ctx.conversation
    asked = {one.name for one in talk.open if one.label in (question.request, *question.bindings)}
    if not asked or piece.plausible[0] in asked or is_answer_to(piece, question, wanted):
        return False
    for state in [one for one in talk.open if one.name not in asked and not one.answers]:
        is_the_other = piece.has("other") and any("other" in remark.acts for remark in state.remarks)
        if state.name in piece.plausible or (is_the_other and piece.plausible[0] in (NOTHING, OTHER)):
            requests.add_remark(ctx, state, piece.remark)
            assert talk.turn is not None
            state.turn, talk.turn.progress = ctx.ticket.heard, True
            return True
    return False


def remember(ctx: TicketContext, pieces: list[Piece]) -> None:
    if pieces:
        talk = ctx.conversation
        talk.background = [*talk.background, joined([piece.remark for piece in pieces])][-_BACKGROUND_KEPT:]


def _may_open(ctx: TicketContext, current: RequestState | None) -> bool:
    return current is None or ctx.playbook.policy.manners.digressions


def _reading(ctx: TicketContext, piece: Piece) -> tuple[str, ...]:
    """A likely request is opened, since its confirmation shows a misreading. One that acts with none is asked about."""
    request = ctx.playbook.policy.requests[piece.plausible[0]]
    return piece.plausible if request.do and not request.confirm else piece.plausible[:1]


def _merge_unsure(groups: dict[tuple[str, ...], list[Remark]]) -> None:
    """A title that may be either of two requests is the one that the body surely is."""
    for names in [names for names in groups if len(names) > 1]:
        if sure := next(((name,) for name in names if (name,) in groups), None):
            groups[sure] = [*groups.pop(names), *groups[sure]]


def _is_leftover(piece: Piece) -> bool:
    """A trouble that is only told, or a question on how to go on, is no wish of its own."""
    if piece.has("adds"):
        return OTHER in piece.plausible[: None if piece.has("asks") else 1]
    is_a_detail = piece.has("how_next") or (piece.has("refers_back") and (piece.remark.found or piece.plausible[1:]))
    return piece.plausible[0] == OTHER and piece.has("asks") and not is_a_detail


def _is_a_matter(piece: Piece) -> bool:
    """Rather than a few stray words, which are only not understood."""
    return piece.has("asks", "adds") or (len(piece.plausible) == 1 and count_words(piece.remark.text) > _STRAY_WORDS)


def _tell(ctx: TicketContext, state: RequestState, remark: Remark, question: Question | None, receipt: Receipt) -> None:
    talk, corrects = ctx.conversation, "corrects" in remark.acts
    if question and len(question.bindings) > 1:
        talk.one_by_one = True
        named = (one for one in talk.open if one.is_named_in(remark.text))
        state = next((one for one in named if one.label in question.bindings), state)
    remark.answers, remark.listed = (question.key, question.listed) if question else (None, None)
    # "Sorry, I meant 2" goes back to the last list, unless the number may answer the open question.
    if (
        corrects
        and state.listed
        and state.listed != remark.listed
        and all(one.words.isdigit() for some in remark.found.values() for one in some)
    ):
        is_named = state.listed.key.partition("@")[0].replace("_", " ") in remark.text.casefold()
        if is_named or not (remark.listed or remark.found):
            remark.answers, remark.listed = state.listed.key, state.listed
    # "Sorry, I meant 1 February" is about the date that was given, and not the one that is asked for.
    collect = ctx.playbook.policy.requests[state.name].collect
    if (
        corrects
        and (asked := collect.get(remark.answers or ""))
        and asked.detail
        and str(remark.answers) not in remark.text
    ):
        given = [name for name, one in collect.items() if one.detail == asked.detail and name in state.answers]
        remark.answers = given[-1] if given else remark.answers
    state.listed = remark.listed or state.listed
    state.verified |= receipt.verified
    requests.add_remark(ctx, state, remark)
    # A correction that is not understood must not leave the old yes standing.
    if state.yes and not state.acted and {"corrects", "denies"} & set(remark.acts):
        requests.void(ctx, state)


def _background(ctx: TicketContext, name: str, remark: Remark) -> list[Remark]:
    """What earlier words may answer: "then refund it" follows the question where order 7 is."""
    talk, earlier = ctx.conversation, []
    if "other" in remark.acts:
        return []
    last = next((one for one in reversed(talk.requests) if one.subject), None)
    request = ctx.playbook.policy.requests[name]
    wanted = last and request.collect.get(last.subject_key or "")
    # A second question is about the same thing. To do the same again, the customer must say for what.
    is_a_sequel = last and (last.name != name or (last.status == "done" and not request.do))
    if last and last.subject and wanted and is_a_sequel and ("refers_back" in remark.acts or not last.acted):
        words = last.subject.shown
        is_alike = wanted.detail and wanted.signature == last.subject.kind
        found = {str(wanted.detail): [Mentioned(words=words, values=[last.subject.value])]} if is_alike else {}
        earlier = [Remark(text=words, found=found, acts=["other_request"])]
    return [one.model_copy(update={"background": True}) for one in (*earlier, *talk.background)]
