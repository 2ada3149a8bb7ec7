"""What a model would read of requests in a turn's message: what the turn states, or else what the examples say."""

from collections.abc import Iterable, Mapping

from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW, Clause, Dialogue, Meaning, Utterance
from ticketplan.evaluation.scenarios.format import Turn
from ticketplan.nlp.languages import language_spoken
from ticketplan.planner.policy.values import spell
from ticketplan.text.clauses import clauses
from ticketplan.text.speech_acts import acts_of

NO_REQUEST = {"other": OTHER, "nothing": NOTHING, "person": PERSON, "withdraw": WITHDRAW}
_ASKS_FOR_NOTHING = {"yes", "no", "greeting", "thanks", "nudge", "repeat", "all_well", "withdraw"}

Span = tuple[int, int]


def utterance_of(turn: Turn, text: str, dialogue: Dialogue, *, is_open: bool) -> Utterance:
    """`is_open` tells whether a request is under way, so that the message may well be an answer."""
    spans = clauses(text) if dialogue.requests else []
    if turn.requests is None:
        read = _by_examples(text, spans, dialogue.requests) or _unstated(text, spans, is_open=is_open)
    else:
        read = [
            (span, tuple(name if name in dialogue.requests else NO_REQUEST[name] for name in names))
            for span, names in _stated(turn.requests, text, spans)
        ]
    read += [(span, (NOTHING,)) for span in spans if span not in dict(read)]
    return Utterance(
        language=turn.language or language_spoken(text),
        clauses=tuple(
            Clause(start=start, end=end, plausible=names)
            for (start, end), names in sorted(read, key=lambda one: one[0])
        ),
        values=_values(turn, [text, *(text[start:end] for start, end in spans)], dialogue),
    )


def lists_named(name: str, dialogue: Dialogue) -> list[str]:
    """The fixed lists that `reason` or `return_items.reason` stands for."""
    return [key for key in dialogue.values if name in (key, key.partition(".")[2])]


def _stated(
    stated: Mapping[str, tuple[str, ...]] | tuple[tuple[str, ...], ...], text: str, spans: list[Span]
) -> list[tuple[Span, tuple[str, ...]]]:
    if not spans:
        return []
    if isinstance(stated, Mapping):
        places = ((text.find(words), names) for words, names in stated.items() if words in text)
        return [(next((span for span in spans if at < span[1]), spans[-1]), names) for at, names in places]
    # The clauses that sound most like a wish get the requests, in the order of the text.
    wishes = sorted(spans, key=lambda span: not acts_of(text[slice(*span)]) & {"asks", "adds"})[: len(stated)]
    return list(zip([*sorted(wishes), *[spans[-1]] * len(stated)], stated, strict=False))


def _by_examples(text: str, spans: list[Span], requests: Mapping[str, Meaning]) -> list[tuple[Span, tuple[str, ...]]]:
    if spans and (names := _taught_by([text], requests)):
        return [(span, names) for span in spans]
    return [(span, names) for span in spans if (names := _taught_by([text[slice(*span)]], requests))]


def _unstated(text: str, spans: list[Span], *, is_open: bool) -> list[tuple[Span, tuple[str, ...]]]:
    return [] if is_open or acts_of(text) & _ASKS_FOR_NOTHING else [(span, (OTHER,)) for span in spans]


def _values(turn: Turn, texts: list[str], dialogue: Dialogue) -> dict[str, str]:
    values = {key: some[0] for key, listed in dialogue.values.items() if len(some := _taught_by(texts, listed)) == 1}
    for name, value in turn.values.items():
        values |= {key: spell(value) for key in lists_named(name, dialogue) if spell(value) in dialogue.values[key]}
    return values


def _taught_by(texts: Iterable[str], meanings: Mapping[str, Meaning]) -> tuple[str, ...]:
    said = set(map(_bare, texts))
    return tuple(name for name, meaning in meanings.items() if not said.isdisjoint(map(_bare, meaning.examples)))


def _bare(text: str) -> str:
    return " ".join(text.casefold().split()).strip(".!?。！？¿¡ ")
