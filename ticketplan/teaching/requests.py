"""A policy's requests as one text fact, so that `nlp train` teaches and measures them as it does any other."""

from ticketplan.domain.dialogue import dialogue_of
from ticketplan.domain.extraction import Example, Extraction, Questions, Reading, TextFact
from ticketplan.planner.policy.model import Policy


def name_of_requests(policy: Policy) -> str:
    """The column of labels, and the name in reports."""
    return next(name for name in ("request", "requests", "(request)") if name not in policy.facts)


def as_fact(policy: Policy) -> TextFact:
    """Its default is the label of a text that makes no request."""
    none = next(name for name in ("other", "none", "(other)") if name not in policy.requests)
    labelled = [(text, name) for name, request in policy.requests.items() for text in request.examples]
    labelled += [(text, none) for request in policy.requests.values() for text in request.counter_examples]
    examples = tuple(Example(text=text, label=label) for text, label in dict.fromkeys(labelled))
    return TextFact(values=(*policy.requests, none), default=none, examples=examples)


class AsRequests:
    """Has the fact read as a conversation reads it: by the dialogue's model, clause by clause."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def questions(self, fact: TextFact) -> Questions:
        def texts(label: object) -> tuple[str, ...]:
            return tuple(one.text for one in fact.examples if one.label == label)

        requests = {
            name: request.model_copy(
                update={"examples": texts(name), "counter_examples": texts(fact.default), "collect": {}}
            )
            for name, request in self._policy.requests.items()
        }
        return Questions(dialogue=dialogue_of(self._policy.model_copy(update={"requests": requests})))

    def reading(self, fact: TextFact, extraction: Extraction) -> Reading:
        """That of the first clause that makes a request, or else of the first that may."""
        known, none = self._policy.requests, str(fact.default)
        clauses = extraction.utterance.clauses if extraction.utterance else ()
        read = [tuple(dict.fromkeys(name if name in known else none for name in one.plausible)) for one in clauses]
        plausible = min([*read, (none,)], key=lambda names: (names[0] == none, names == (none,)))
        return Reading(value=plausible[0], confidence=1 / len(plausible), plausible=plausible)
