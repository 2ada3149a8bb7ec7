"""Turns the scores of a message's clauses into what each may mean."""

from collections.abc import Sequence

from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW, Utterance
from ticketplan.nlp.dialogue.message import Message, Part
from ticketplan.nlp.dialogue.scorer import REASON, REQUESTS, TOPIC, Scores

_MARGIN = 0.08
_MOST_PLAUSIBLE = 3
# What a request must score to beat "none of them".
_FLOOR = 0.22
_WISH = 0.15
_ALONE = 0.45


def utterance_of(message: Message, scores: Sequence[Scores]) -> Utterance:
    """`scores` are those of the clauses that the message has to read."""
    scored = dict(zip(message.to_read, scores, strict=True))
    readings = {at: _plausible(message.parts[at], one[REQUESTS]) for at, one in scored.items()}
    return Utterance(clauses=message.clauses(readings), values=_values(scores))


def _plausible(part: Part, scores: dict[str, float]) -> tuple[str, ...]:
    if "negates" in part.acts:
        return (NOTHING,)
    merged = {name: score for name, score in scores.items() if not name.startswith((TOPIC, REASON))}
    merged[OTHER] = max((score for name, score in scores.items() if name not in merged or name == OTHER), default=0)
    fallback = OTHER if "asks" in part.acts else NOTHING
    merged[NOTHING] = merged.get(NOTHING, 0) - _WISH * ("asks" in part.acts)
    merged[fallback] = max(merged[fallback], _FLOOR)
    for name in (PERSON, WITHDRAW):
        if merged.get(name, 0) < _ALONE:
            merged.pop(name, None)
    ranked = sorted(merged, key=merged.__getitem__, reverse=True)[:_MOST_PLAUSIBLE]
    return tuple(name for name in ranked if merged[name] >= merged[ranked[0]] - _MARGIN)


def _values(scores: Sequence[Scores]) -> dict[str, str]:
    stated: dict[str, set[str]] = {}
    for clause in scores:
        for key, values in clause.items():
            first, second = [*sorted(values, key=values.__getitem__, reverse=True), NOTHING][:2]
            if key != REQUESTS and first != NOTHING and values[first] - values.get(second, 0) >= _MARGIN:
                stated.setdefault(key, set()).add(first)
    return {key: found.pop() for key, found in stated.items() if len(found) == 1}
