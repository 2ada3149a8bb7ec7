"""Turns the scores of a message's clauses into what each may mean, first alone and then beside the others."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW, Utterance
from ticketplan.nlp.dialogue.message import Message, Part
from ticketplan.nlp.dialogue.scorer import Scores

# These were chosen on the half of the public sets that `scripts/bench requests_reader` does not report.
_MARGIN = 0.08
"""A class is plausible within this of the best."""
_RIVAL = 0.75
"""A second request is also plausible with this share of the first one's score."""
_WISH = 0.15
"""What "(nothing)" loses in a clause that is worded as a wish, and once more if it is added to another."""
_STRONG = 0.45
"""From here on, a clause plainly means its best class."""
_STATED = 0.33
"""From here on, a text says much what a request's or a value's own examples say."""
_CONTEXT = 0.7
"""The weight of the whole message between the requests that a clause may mean."""
_MOST_PLAUSIBLE = 3
_MOST_REQUESTS_OF_A_LONG_TEXT = 3
_BUILT_IN = frozenset({NOTHING, OTHER, PERSON, WITHDRAW})


class _Reading(NamedTuple):
    part: Part
    plausible: tuple[str, ...]
    strength: float = 0
    roles: frozenset[str] = frozenset()

    @property
    def is_request(self) -> bool:
        return self.plausible[0] not in _BUILT_IN

    @property
    def is_wish(self) -> bool:
        return "asks" in self.part.acts


def utterance_of(message: Message, scores: Sequence[Scores]) -> Utterance:
    """`scores` are those of the message's `texts`."""
    scored = dict(zip(message.texts, scores, strict=True))
    whole = scored[message.whole] if message.whole else None
    alone = {at: _alone(part, scored[part.text], whole) for at, part in message.to_read.items()}
    readings = _of_a_long_text(alone) if message.is_long else _in_context(alone)
    return Utterance(clauses=message.clauses(readings), values=_values([scored[one] for one in message.statements]))


def _alone(part: Part, scores: Scores, whole: Scores | None) -> _Reading:
    if "negates" in part.acts:
        return _Reading(part, (NOTHING,))
    fits = {name: fit for name, fit in scores.classes.items() if fit >= _STRONG or name not in (PERSON, WITHDRAW)}
    strength = max(fits.values())
    # "The blue one, please" is worded as a wish too.
    is_wish = "asks" in part.acts and not part.is_fragment
    fits[NOTHING] -= _WISH * is_wish * (2 if "adds" in part.acts else 1)
    none_of_them = OTHER if is_wish else NOTHING
    fits[none_of_them] = max(fits[none_of_them], scores.floor)
    # The policy's own examples are not outdone by the background's, unless those fit far better.
    if (own := max(fit for name, fit in fits.items() if name not in _BUILT_IN)) >= _STATED:
        fits[OTHER] = min(fits[OTHER], max(own, fits[OTHER] - _WISH))
    plausible = _near_the_best(fits)
    if whole and _BUILT_IN.isdisjoint(plausible):
        plausible = _near_the_best({name: fits[name] + _CONTEXT * whole.classes[name] for name in plausible})
    roles = frozenset(role for role, names in scores.roles.items() if plausible[0] in names)
    return _Reading(part, plausible, strength, roles)


def _near_the_best(fits: Mapping[str, float]) -> tuple[str, ...]:
    ranked = sorted(fits, key=fits.__getitem__, reverse=True)[:_MOST_PLAUSIBLE]
    best = fits[ranked[0]]
    rivals = [name for name in ranked if name not in _BUILT_IN and ranked[0] not in _BUILT_IN]
    return tuple(one for one in ranked if fits[one] >= min(best - _MARGIN, _RIVAL * best if one in rivals else best))


def _in_context(alone: Mapping[int, _Reading]) -> dict[int, tuple[str, ...]]:
    repaid = _repaid(alone)
    requests = [one for at, one in alone.items() if one.is_request and at not in repaid]
    main = max(requests, key=lambda one: (one.is_wish, len(one.plausible) == 1, one.strength), default=None)
    readings: dict[int, tuple[str, ...]] = {}
    for at, one in alone.items():
        before = readings.get(at - 1, (NOTHING,))
        is_bare = NOTHING in one.plausible or (one.is_wish and one.strength < _STRONG)
        if at in repaid:
            readings[at] = (NOTHING,)
        elif one.part.continues and is_bare and before[0] not in _BUILT_IN:
            readings[at] = before
        elif main and one is not main and _supports(one, main):
            readings[at] = (NOTHING,)
        else:
            readings[at] = one.plausible
    return readings


def _repaid(alone: Mapping[int, _Reading]) -> set[int]:
    """The clauses that only ask for the money which a return or the like brings anyway."""
    repaying = {at for at, one in alone.items() if one.is_request and "repays" in one.roles}
    return {at for at, one in alone.items() if repaying and "repayment" in one.part.acts} - repaying


def _supports(one: _Reading, main: _Reading) -> bool:
    """As "The lamp is broken" does beside "I want to return it". A wish never does, since it would be lost."""
    if one.plausible[0] in (PERSON, WITHDRAW):
        return one.plausible[0] == WITHDRAW and main.is_wish and one.part.start < main.part.start
    if one.plausible[0] == NOTHING:
        return True
    if one.is_wish or "adds" in one.part.acts:
        return False
    is_reason = "reason" in one.roles and (main.is_wish or not one.is_request)
    return is_reason or one.strength < _STRONG or len(one.plausible) > 1


def _of_a_long_text(alone: Mapping[int, _Reading]) -> dict[int, tuple[str, ...]]:
    """Only plain wishes open a request. One clause stands for all else that the text wants, so that none is lost."""
    ranked = sorted(alone, key=lambda at: (alone[at].is_wish, alone[at].is_request, alone[at].strength), reverse=True)
    readings: dict[int, tuple[str, ...]] = {}
    rest = []
    repaid = _repaid(alone)
    for at in (at for at in ranked if at not in repaid):
        one = alone[at]
        is_plain = one.is_request and one.is_wish and one.strength >= _STRONG and OTHER not in one.plausible
        if is_plain and len({*readings.values(), one.plausible}) <= _MOST_REQUESTS_OF_A_LONG_TEXT:
            readings[at] = one.plausible
        elif one.plausible[0] != NOTHING:
            rest.append(at)
    if not readings and ranked:
        at = (rest or ranked)[0]
        return {at: tuple(dict.fromkeys((*alone[at].plausible[:2], OTHER))) if alone[at].is_request else (OTHER,)}
    beyond = [at for at in rest if alone[at].is_wish and not _supports(alone[at], alone[ranked[0]])]
    return readings | dict.fromkeys([at for at in beyond if alone[at].plausible not in readings.values()][:1], (OTHER,))


def _values(statements: Sequence[Scores]) -> dict[str, str]:
    stated: dict[str, set[str]] = {}
    for scores in statements:
        for key, fits in scores.values.items():
            value, *others = _near_the_best(fits)
            if value != NOTHING and not others and fits[value] >= _STATED:
                stated.setdefault(key, set()).add(value)
    return {key: found.pop() for key, found in stated.items() if len(found) == 1}
