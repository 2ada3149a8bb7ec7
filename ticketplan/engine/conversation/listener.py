"""Hears a customer's message: first as the answer to the open question, then for new requests in what is left."""

from typing import NamedTuple

from ticketplan.domain.conversation import (
    Mentioned,
    Passage,
    Question,
    Receipt,
    Remark,
    RequestState,
    Turn,
    Unclear,
    Yes,
)
from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW, Extraction
from ticketplan.domain.field_groups.messages import CustomerText
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation import requests
from ticketplan.engine.conversation.answers import MOST_CHARACTERS, found_in, takes_back_a_part
from ticketplan.engine.waits import end_wait
from ticketplan.planner.policy.requests.clusters import numbered
from ticketplan.planner.policy.requests.model import Wanted
from ticketplan.planner.policy.texts import versions
from ticketplan.text.choices import Option, choose
from ticketplan.text.speech_acts import Act, acts_of, says_yes_to

_BACKGROUND_KEPT = 3
_FEW_WORDS = 4
_TOO_LONG_TO_ASK_AGAIN = 300
_IDLE = {"nudge", "repeat", "greeting", "thanks"}
UNCOVERED = "The customer also asks for something that no request covers."


class Piece(NamedTuple):
    """One clause, with what it may ask for. The likeliest comes first."""

    remark: Remark
    plausible: tuple[str, ...]

    def has(self, *acts: str) -> bool:
        return any(act in self.remark.acts for act in acts)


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
    # An offer of help counts as an answer, so it would take a customer who waits for one off people's lists.
    is_waiting = ticket.unanswered_since not in (None, text.stamp[0]) and not (earlier and earlier.lost)
    is_waiting = is_waiting or ticket.asking or bool(ticket.missions)
    for passage in talk.gathered:
        # This message reopens the ticket, whatever they were to set.
        passage.status, passage.is_response = None, passage.is_response or passage.is_answer
    pieces = _pieces(text, receipt, extraction) if policy.requests else []
    question = talk.question if talk.question and talk.question.number == receipt.question else None
    wanted = _wanted(ctx, question)
    if question and question.kind == "confirm":
        acts = _as_answer_to_a_confirmation(ctx, question, text.text, acts)
    is_free_text = wanted is not None and wanted.type == "text"
    takes_the_offer = talk.offered_person and "yes" in acts and not _takes_a_yes(question, wanted)
    by_model = not is_free_text and any(piece.plausible == (PERSON,) for piece in pieces)
    if manners.person and ("person" in acts or by_model or takes_the_offer):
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
        _remember(ctx, pieces)
        return manners.greeting and "greeting" in acts
    if not policy.requests:
        return False
    turn.owes_reply = turn.covered = True
    if question and question.kind == "confirm" and acts & {"yes", "no"} and not receipt.attachments:
        _take_yes_or_no(ctx, question, receipt, is_yes="yes" in acts)
        return True
    if "repeat" in acts and talk.last_text and not talk.is_open:
        talk.gathered.append(Passage(text=talk.last_text, of_request=True, is_response=True, status="solved"))
        return True
    if talk.is_open and acts & _IDLE and not acts & {"yes", "no"} and not receipt.attachments:
        return True
    requests.doubt_the_yes(ctx, question, acts)
    if is_free_text and question and not _breaks_off(pieces, question, text):
        lines = (line for line in text.text.splitlines() if not line.lstrip().startswith(">"))
        whole = Remark(text="\n".join(lines)[:MOST_CHARACTERS], acts=sorted(acts))
        pieces = [Piece(_joined([one.remark for one in pieces]).model_copy(update=vars(whole)), (NOTHING,))]
    elif manners.withdrawals:
        pieces = [piece for piece in pieces if not _withdraws(ctx, piece, question, wanted)]
    if question and _returns_to_a_request(ctx, pieces, question, wanted):
        return True
    opened = len(talk.requests)
    if talk.unclear and question and question.kind == "clarify":
        pieces = _clarify(ctx, talk.unclear, question, pieces)
    _share_out(ctx, pieces, question, wanted, receipt)
    turn.lost = turn.lost and not is_waiting
    return question is not None and len(talk.requests) == opened and turn.covered


def act_on(ctx: TicketContext, guess: Unclear) -> None:
    """Open the request, ask which it is, or leave it to staff."""
    talk, policy = ctx.conversation, ctx.playbook.policy
    names = [name for name in guess.requests if name in policy.requests]
    if names and len(guess.requests) == 1:
        remarks = [*_background(ctx, names[0], guess.remark), guess.remark]
        # "No, only the shipping" turns down what was shown, and asks for something else in its place.
        for state in talk.open if "denies" in guess.remark.acts and "adds" not in guess.remark.acts else ():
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


def _as_answer_to_a_confirmation(
    ctx: TicketContext, question: Question, text: str, acts: frozenset[Act]
) -> frozenset[Act]:
    # "All good" may mean "go ahead" as well as "no need", so it is neither.
    if "all_well" in acts and "yes" in acts_of(f"yes, {text}"):
        return acts - {"all_well"}
    if "yes_again" not in acts or len(question.bindings) != 1:
        return acts
    [name] = (label.partition("#")[0] for label in question.bindings)
    request = ctx.playbook.policy.requests.get(name)
    is_yes = request is not None and says_yes_to(text, " ".join([name, *versions(request.describe)]))
    return frozenset({"yes", "affirms"}) if is_yes else acts


def _take_yes_or_no(ctx: TicketContext, question: Question, receipt: Receipt, *, is_yes: bool) -> None:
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


def _withdraws(ctx: TicketContext, piece: Piece, question: Question | None, wanted: Wanted | None) -> bool:
    talk = ctx.conversation
    if not (piece.has("withdraw") or piece.plausible == (WITHDRAW,)) or not (talk.requests or talk.unclear):
        return False
    # "I don't want it any more" may be the reason that was asked for.
    if wanted and wanted.values and question and _answers(piece, question, wanted):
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
        requests.say(ctx, "already_done", state, is_response=True, status="solved")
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


def _returns_to_a_request(ctx: TicketContext, pieces: list[Piece], question: Question, wanted: Wanted | None) -> bool:
    """Whether it only recalls a request whose question has had to wait, as "And the other parcel?" does."""
    if len(pieces) != 1 or pieces[0].remark.found or pieces[0].has("corrects", "denies"):
        return False
    piece, talk = pieces[0], ctx.conversation
    asked = {one.name for one in talk.open if one.label in (question.request, *question.bindings)}
    if not asked or piece.plausible[0] in asked or _answers(piece, question, wanted):
        return False
    for state in [one for one in talk.open if one.name not in asked and not one.answers]:
        is_the_other = piece.has("other") and any("other" in remark.acts for remark in state.remarks)
        if state.name in piece.plausible or (is_the_other and piece.plausible[0] in (NOTHING, OTHER)):
            requests.add_remark(ctx, state, piece.remark)
            assert talk.turn is not None
            state.turn, talk.turn.progress = ctx.ticket.heard, True
            return True
    return False


def _clarify(ctx: TicketContext, unclear: Unclear, question: Question, pieces: list[Piece]) -> list[Piece]:
    """Gives the pieces that are left."""
    said, names = _joined([piece.remark for piece in pieces]), unclear.requests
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
        remark = _joined([unclear.remark, said]) if len(said.text) > _FEW_WORDS else unclear.remark
        for name in picked or [OTHER]:
            act_on(ctx, Unclear(requests=[name], remark=remark, verified=unclear.verified))
    return []


def _share_out(
    ctx: TicketContext, pieces: list[Piece], question: Question | None, wanted: Wanted | None, receipt: Receipt
) -> None:
    talk, policy, turn = ctx.conversation, ctx.playbook.policy, ctx.conversation.turn
    assert turn is not None
    asked = talk.request(question.request) if question else None
    current = asked if asked and asked.stage == "active" else next(reversed(talk.open), None)
    answering = [bool(question and current is asked and _answers(piece, question, wanted)) for piece in pieces]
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
        elif _is_leftover(piece) and (
            any(answering) or groups or any(p.plausible[0] in policy.requests for p in pieces)
        ):
            groups.setdefault((OTHER,), []).append(piece.remark)
            continue
        elif (names and _may_open(ctx, current)) or (
            piece.plausible[0] == OTHER and (not current or piece.has("asks"))
        ):
            guess = guess or Unclear(requests=list(piece.plausible if names else ()), remark=piece.remark)
        target.append(piece.remark)
    _merge_unsure(groups)
    if (
        current
        and own
        and (not groups or any(answering) or any(one.asks_anew or "corrects" in one.acts for one in own))
    ):
        _tell(ctx, current, _joined(own), question if current is asked else None, receipt)
        own = []
    wishes = [names for names in groups if names != (OTHER,)]
    for names, remarks in groups.items():
        remark = _joined([*own, *remarks] if names in wishes[:1] else remarks)
        if again := next((one for one in reversed(talk.open) if (one.name,) == names), None):
            _tell(ctx, again, remark.model_copy(update={"asks_anew": True}), None, receipt)
            continue
        act_on(ctx, Unclear(requests=list(names), remark=remark, verified=receipt.verified))
        # "Cancel order 7, and change its address": what was said for the first may serve the next.
        talk.background = [remark.model_copy(update={"acts": [*remark.acts, "other_request"]})]
    if groups:
        talk.background = []
    elif pieces:
        whole = _joined([piece.remark for piece in pieces])
        turn.second_guess = guess and guess.model_copy(update={"remark": whole, "verified": receipt.verified})
        if not talk.is_open and not talk.gathered:
            # What is taken back here may have been asked for on another ticket, so a person must read it.
            is_clear = guess is not None or any(piece.plausible == (WITHDRAW,) for piece in pieces)
            turn.lost, turn.covered = not is_clear and len(whole.text) < _TOO_LONG_TO_ASK_AGAIN, False
            # "It is about order 7" is an opening, as a greeting is.
            if turn.lost and not talk.background and not talk.requests and any(map(str.isdigit, whole.text)):
                turn.acts = [*turn.acts, "greeting"]
            _remember(ctx, pieces)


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
    """A trouble that is only told, or a question about "it", is the request's background and no wish of its own."""
    if piece.has("adds"):
        return OTHER in piece.plausible[: None if piece.has("asks") else 1]
    return piece.plausible == (OTHER,) and piece.has("asks") and not piece.has("refers_back")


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
    state.listed = remark.listed or state.listed
    state.verified |= receipt.verified
    requests.add_remark(ctx, state, remark)
    # A correction that is not understood must not leave the old yes standing.
    if state.yes and not state.acted and {"corrects", "denies"} & set(remark.acts):
        requests.void(ctx, state)


def _answers(piece: Piece, question: Question, wanted: Wanted | None) -> bool:
    """Whether it has the shape of an answer to the question."""
    remark = piece.remark
    if wanted is None:
        return False
    if listed := question.listed:
        options = [Option(key.partition("~")[0], label) for key, label in zip(listed.ids, listed.labels, strict=True)]
        is_read = any(name.endswith(f".{question.name}") for name in remark.values)
        return is_read or any(choose(remark.text, options, asked=True, many=wanted.many)[:3])
    if wanted.type == "yes_no":
        return piece.has("affirms", "denies")
    return wanted.type == "text" or bool(
        remark.attachments if wanted.type == "attachment" else found_in(remark, wanted, asked=True)
    )


def _breaks_off(pieces: list[Piece], question: Question, text: CustomerText) -> bool:
    """Any words answer a question for free text, unless they plainly withdraw or ask for something else."""
    own = (question.request or "").partition("#")[0]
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


def _remember(ctx: TicketContext, pieces: list[Piece]) -> None:
    if pieces:
        talk = ctx.conversation
        talk.background = [*talk.background, _joined([piece.remark for piece in pieces])][-_BACKGROUND_KEPT:]


def _without_file_names(text: str, receipt: Receipt) -> str:
    for name in filter(None, (one.get("name") for one in receipt.attachments)):
        text = text.replace(name, "")
    return text


def _pieces(text: CustomerText, receipt: Receipt, extraction: Extraction | None) -> list[Piece]:
    utterance = extraction.utterance if extraction else None
    spans = [(one.start, one.end, one.plausible) for one in (utterance.clauses if utterance else ())]
    pieces: list[Piece] = []
    for start, end, plausible in spans or [(0, 0, (NOTHING,))]:
        found = {
            name: [
                Mentioned(
                    words=text.text[one.start : one.end], values=list(one.values), denied=one.denied, bare=one.bare
                )
                for one in mentions
                if start <= one.start < end
            ]
            for name, mentions in (extraction.found.items() if extraction else ())
        }
        remark = Remark(
            text=text.text[start:end],
            acts=sorted(acts_of(text.text[start:end])),
            found={name: some for name, some in found.items() if some and name.startswith("(")},
            values=utterance.values if utterance else {},
            attachments=receipt.attachments,
        )
        # In "Also, the lamp is late. I want it cancelled", the lamp belongs to the request that follows.
        is_lead_in = bool(pieces) and pieces[-1].plausible == (NOTHING,) and pieces[-1].has("adds")
        if is_lead_in and "refers_back" in remark.acts and plausible != (NOTHING,):
            remark = _joined([pieces.pop().remark, remark])
        pieces.append(Piece(remark, plausible))
    return pieces


def _joined(remarks: list[Remark]) -> Remark:
    found: dict[str, list[Mentioned]] = {}
    for remark in remarks:
        for name, mentions in remark.found.items():
            found[name] = [*found.get(name, ()), *mentions][:50]
    acts = {act for remark in remarks for act in remark.acts}
    return Remark(
        text=" ".join(remark.text for remark in remarks)[:MOST_CHARACTERS],
        acts=sorted(acts if len(remarks) == 1 else acts - _IDLE - {"yes", "no", "all_well"}),
        found=found,
        values={name: value for remark in remarks for name, value in remark.values.items()},
        attachments=next((remark.attachments for remark in remarks if remark.attachments), []),
        asks_anew=any(remark.asks_anew for remark in remarks),
    )
