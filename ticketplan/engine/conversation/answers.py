"""Matches what the customer has said against what their requests want. What is unsure is left to be asked for."""

from contextlib import suppress
from typing import Any

from ticketplan.domain.conversation import Answer, Remark
from ticketplan.domain.facts import View
from ticketplan.domain.mentions import is_denied
from ticketplan.domain.request_facts import Blank, RequestView, name_of
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation import requests
from ticketplan.engine.conversation.candidates import Candidates, candidates_in, rivals_of
from ticketplan.planner.expressions.evaluator import TemplateError
from ticketplan.text.choices import Option, parts_about

MOST_CHARACTERS = 4000
_ONE_SENTENCE = 120


def match_answers(ctx: TicketContext, view: View) -> bool:
    """Stops at each request's first change, since its later options rest on that. Gives whether there was one."""
    changed = False
    for one in view.requests.values():
        state = one.state
        if state.stage == "active" and not one.is_frozen:
            if any(_match(ctx, one, blank) for blank in one.blanks) or _ask_anew(ctx, one):
                changed = True
            elif state.yes and one.binding not in (None, state.yes.binding):
                requests.void(ctx, state)
                changed = _note_change(ctx)
    return changed


def _match(ctx: TicketContext, view: RequestView, blank: Blank) -> bool:
    state, key = view.state, blank.key
    if key in state.answers and not blank.is_filled:
        # What was chosen is gone from the fresh data, and no other option may take its place unasked.
        return _note_change(ctx) and _drop(ctx, view, blank)
    before, changed = state.answers.get(key), False
    for remark in [one for one in state.remarks if one.number > state.matched.get(key, 0)]:
        state.matched[key] = remark.number
        if _may_change(ctx, view, blank, remark):
            try:
                changed |= _take(ctx, view, blank, remark, candidates_in(ctx, view, blank, remark))
            except TemplateError:
                continue  # A label that cannot be shown is found out when the question is.
    is_sole = len(blank.offers) == 1 and blank.wanted.choose
    if is_sole and key not in state.answers and key not in state.unsure:
        changed |= _set(ctx, view, blank, [blank.offers[0].key], None)
    return changed or state.answers.get(key) != before


def _note_change(ctx: TicketContext) -> bool:
    """The data has changed under the customer, who must hear why they are asked again."""
    if turn := ctx.conversation.turn:
        turn.outdated = True
    return True


def _ask_anew(ctx: TicketContext, view: RequestView) -> bool:
    """A correction that changed nothing may be of an answer that only its own question takes. That is asked again."""
    state, turn = view.state, ctx.conversation.turn
    if not (view.is_ready and state.remarks and (remark := state.remarks[-1]).number > state.reviewed):
        return False
    state.reviewed = remark.number
    is_correction = remark.answers is None and bool({"corrects", "denies"} & set(remark.acts))
    if not (is_correction and turn and not turn.progress and ctx.playbook.policy.manners.corrections):
        return False
    typed = [one for one in view.blanks if one.wanted.detail in remark.found and rivals_of(view, one.wanted)[1:]]
    blanks = typed or [one for one in view.blanks if one.wanted.type in ("text", "yes_no")]
    for blank in blanks:
        if blank.key in state.answers:
            _drop(ctx, view, blank)
    return bool(blanks)


def _may_change(ctx: TicketContext, view: RequestView, blank: Blank, remark: Remark) -> bool:
    """The open question comes first: its answer changes no other unless it says that it corrects."""
    answer, wanted = view.state.answers.get(blank.key), blank.wanted
    if remark.answers == blank.key:
        return True
    if answer and not ctx.playbook.policy.manners.corrections:
        return False
    if remark.background:
        is_own = answer is not None and not answer.background
        return not is_own and (blank.key == view.subject_key or "other_request" not in remark.acts)
    asked = view.request.collect.get((remark.answers or "").partition("@")[0])
    if asked is None or {"corrects", "adds"} & set(remark.acts):
        return True
    if asked.detail and asked.detail == wanted.detail:
        return answer is None
    if asked.type == "text":
        return bool(wanted.pattern) and answer is None
    if asked.is_choice and wanted.type in ("number", "money") and remark.text.strip(" .").isdigit():
        return False
    return (
        answer is None
        or not wanted.is_choice
        or any(o.id and o.id in remark.text for o in blank.offers if not o.id.isdigit())
    )


def _take(ctx: TicketContext, view: RequestView, blank: Blank, remark: Remark, heard: Candidates) -> bool:
    state, wanted, acts = view.state, blank.wanted, set(remark.acts)
    answer = state.answers.get(blank.key)
    held = [] if answer is None else answer.value if wanted.is_choice or wanted.many else [answer.value]
    kept = [one for one in held if not (heard.denied and is_denied([one], heard.denied))]
    sure, between = heard.sure, heard.between
    narrowed = [one for one in between if one in state.unsure.get(blank.key, ())]
    if wanted.is_choice and narrowed and remark.answers == blank.key and not sure:
        sure, between = (narrowed, []) if len(narrowed) == 1 else ([], narrowed)
    # A request with no subject is for another thing if "also" comes with another value.
    tells_apart = blank.key == view.subject_key or (view.subject_key is None and "adds" in acts and remark.asks_anew)
    if answer and not answer.background and tells_apart and _is_another(remark, sure, between, held):
        return _open_another(ctx, view, remark)
    if sure and between and not held and blank.key == view.subject_key and not remark.background:
        return _split(ctx, view, blank, remark, sure, unsure=between)
    if between and not (kept and wanted.is_choice and set(between) & set(kept)):
        if wanted.many and wanted.is_choice and not remark.background:
            state.chosen[blank.key] = [*state.chosen.get(blank.key, kept if "adds" in acts else ()), *sure]
        return _leave_open(ctx, view, blank, remark, between if wanted.is_choice or not wanted.many else [])
    if wanted.many and sure and heard.unknown and not view.request.confirm and remark.answers != blank.key:
        # With no confirmation to show it, something that was named must not be left out in silence.
        return _leave_open(ctx, view, blank, remark, [])
    if wanted.many:
        if sure and (chosen := state.chosen.pop(blank.key, None)) and not acts & {"only", "corrects"}:
            sure = list(dict.fromkeys([*(one for one in chosen if one not in heard.denied), *sure]))
        is_within = bool(sure) and all(one in kept for one in sure) and not acts & {"only", "denies"}
        # "Make the lamp black" names the lamp to say something of it, and drops no other item.
        keeps = "adds" in acts or bool(heard.denied) or (is_within and view.is_iterated(blank.name)) or not sure
        values = [*kept, *(one for one in sure if one not in kept)] if keeps and "only" not in acts else sure or kept
        if values:
            return _set(ctx, view, blank, values, remark)
    elif len(sure) > 1 and blank.key == view.subject_key and not remark.background:
        return _split(ctx, view, blank, remark, sure)
    elif len(sure) > 1:
        return _leave_open(ctx, view, blank, remark, sure)
    elif sure:
        return _set(ctx, view, blank, sure if wanted.is_choice else sure[0], remark)
    means_another = "other" in acts and acts & {"corrects", "denies"} and blank.key == view.subject_key
    if held and (not kept or means_another):
        return _drop(ctx, view, blank)
    # Words that are meant for a request's first questions name nothing of its later ones.
    is_other = heard.unknown and (remark.answers == blank.key or blank.name in list(view.request.collect)[:2])
    if (
        not held
        and not remark.background
        and (heard.denied or is_other or ("other" in acts and blank.key == view.subject_key))
    ):
        state.unsure.setdefault(blank.key, [])
        # "It is not that one" was understood, and the customer may not know which it is.
        if heard.denied and remark.answers == blank.key and (turn := ctx.conversation.turn):
            turn.acts = [*turn.acts, "cannot_answer"]
        elif is_other and any(map(str.isdigit, remark.text)) and (turn := ctx.conversation.turn):
            turn.not_found = remark.answers == blank.key or blank.key == view.subject_key
    return False


def _is_another(remark: Remark, sure: list[Any], between: list[Any], held: list[Any]) -> bool:
    """Whether it asks for the same again for another thing, rather than correct which thing it is."""
    acts, names = set(remark.acts), [*sure, *between]
    is_answer = remark.answers and not (remark.asks_anew and "adds" in acts)
    if acts & {"corrects", "denies"} or remark.background or is_answer or any(one in held for one in names):
        return False
    return bool(names and (remark.asks_anew or "adds" in acts)) or ("other" in acts and remark.asks_anew)


def _open_another(ctx: TicketContext, view: RequestView, remark: Remark) -> bool:
    view.state.remarks.remove(remark)
    requests.open_request(ctx, view.state.name, [remark], verified=view.state.verified)
    return True


def _split(
    ctx: TicketContext,
    view: RequestView,
    blank: Blank,
    remark: Remark,
    values: list[Any],
    unsure: list[Any] | None = None,
) -> bool:
    """The same request for several things becomes one for each, with the words that are about it.

    One more thing may be `unsure` among some options. This request then stays to ask which.
    """
    state, offers = view.state, {offer.key: offer for offer in blank.offers}
    words = {one.values[0]: one.words for one in remark.found.get(blank.wanted.detail or "", ())}
    options = [
        Option(offers[v].id, blank.label(offers[v])) if offers else Option(*[words.get(v, v)] * 2) for v in values
    ]
    remarks = list(state.remarks)
    # "Spinning for 2 and Pilates for 3" left the number open, and its own part of the words settles it.
    for key in state.unsure.keys() - {blank.key}:
        del state.unsure[key]
        state.matched.pop(key, None)
    for at, (value, part) in enumerate(zip(values, parts_about(remark.text, options), strict=True)):
        own = [one.model_copy(update={"text": part or one.text}) if one is remark else one for one in remarks]
        one = state if at == 0 and not unsure else requests.open_request(ctx, state.name, [], verified=state.verified)
        if one:
            one.remarks, one.turn, one.matched = own, state.turn, one.matched | {blank.key: remarks[-1].number}
            other = RequestView(one, view.request, view.cluster, view.scope)
            _set(ctx, other, blank, [value] if offers else value, remark)
    if unsure:
        _leave_open(ctx, view, blank, remark, unsure)
    return True


def _set(ctx: TicketContext, view: RequestView, blank: Blank, value: Any, remark: Remark | None) -> bool:
    state, earlier = view.state, view.state.answers.get(blank.key)
    is_background = remark is None or remark.background
    if earlier and earlier.value == value:
        earlier.background &= is_background
        return False
    shown = _shown(blank, value)
    state.answers[blank.key] = Answer(kind=blank.wanted.signature, value=value, shown=shown, background=is_background)
    if blank.wanted.is_choice:
        with suppress(TemplateError):
            state.answers[blank.key].labels = [blank.label(offer) for offer in blank.offers if offer.key in value]
    state.unsure.pop(blank.key, None)
    state.subject_key = view.subject_key
    if earlier:
        _drop_what_rests_on(ctx, view, blank)
    elif (turn := ctx.conversation.turn) and remark and remark.answers == blank.key:
        turn.answered = True
    event = "assumed" if is_background else "corrected" if earlier and not earlier.background else "answered"
    requests.note(ctx, state, event, blank.name, shown)
    return True


def _leave_open(ctx: TicketContext, view: RequestView, blank: Blank, remark: Remark, between: list[Any]) -> bool:
    state = view.state
    if remark.background and blank.key in state.answers:
        return False
    is_dropped = blank.key in state.answers and _drop(ctx, view, blank)
    is_narrower = 0 < len(between) < len(state.unsure.get(blank.key) or blank.offers)
    if (turn := ctx.conversation.turn) and (is_narrower or (not blank.offers and blank.key not in state.unsure)):
        turn.progress = True
    # Values that a long message has in passing are no list to offer.
    is_offered = blank.wanted.is_choice or remark.answers == blank.key or len(remark.text) < _ONE_SENTENCE
    state.unsure[blank.key] = between if is_offered else []
    return is_dropped


def _drop(ctx: TicketContext, view: RequestView, blank: Blank) -> bool:
    del view.state.answers[blank.key]
    view.state.unsure[blank.key] = []
    _drop_what_rests_on(ctx, view, blank)
    requests.note(ctx, view.state, "dropped", blank.name)
    return True


def _drop_what_rests_on(ctx: TicketContext, view: RequestView, blank: Blank) -> None:
    """What was said in passing is matched again against the new options. An answer to the old question is not."""
    state, collect = view.state, view.request.collect
    names = {name for name in collect if f"answers.{blank.name}" in view.cluster.inputs[f"answers.{name}"]}
    # When a list gains or loses an item, what was said of the others still holds.
    names = set() if blank.wanted.many or blank.wanted.for_each else names
    for kept in (state.answers, state.unsure, state.chosen, state.matched):
        for key in [key for key in kept if key.partition("@")[0] in names]:
            del kept[key]
    state.remarks = [
        one for one in state.remarks if (one.answers or "").partition("@")[0] not in names or "corrects" in one.acts
    ]
    for remark in state.remarks:
        if (remark.answers or "").partition("@")[0] in names:
            remark.answers = remark.listed = None
    requests.void(ctx, state)


def _shown(blank: Blank, value: Any) -> str:
    if blank.wanted.is_choice:
        offers = {offer.key: offer for offer in blank.offers}
        return "; ".join(offers[key].id or name_of(offers[key].value) for key in value)
    return "; ".join(name_of(one) for one in (value if blank.wanted.many else [value]))[:MOST_CHARACTERS]
