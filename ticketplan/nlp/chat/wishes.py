"""The part of the form in which a language model lists what the customer asks for."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel

from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW, Clause, Dialogue, Meaning, Utterance
from ticketplan.nlp.chat.prompts import Invalid, as_json, object_of
from ticketplan.nlp.dialogue.message import Message
from ticketplan.text.phrasebook import PAUSES, tokens_of

MOST_WISHES = 6
_WORDS_CHARACTERS = 80
_BUILT_IN = {
    OTHER: Meaning(describe="wants something, or reports a trouble, that none of the others covers"),
    PERSON: Meaning(describe="asks for a human"),
    WITHDRAW: Meaning(describe="takes back what was asked for earlier"),
}


class Wish(BaseModel):
    words: str = ""
    request: str
    or_perhaps: str | None = None


class Wishes:
    def __init__(self, dialogue: Dialogue) -> None:
        self._requests = dialogue.requests | _BUILT_IN
        self._values = dialogue.values
        self.tokens = MOST_WISHES * _WORDS_CHARACTERS + 32 * len(self._values)

    def schema(self) -> dict[str, Any]:
        names = list(self._requests)
        wish = {
            "words": {"type": "string", "maxLength": _WORDS_CHARACTERS, "description": "its first words, copied"},
            "request": {"type": "string", "enum": names},
            "or_perhaps": {"type": ["string", "null"], "enum": [*names, None], "description": "only if it is unclear"},
        }
        describe = (
            "each thing that the customer asks for. None for an answer to a question, a reason, background, "
            "courtesy, or what the customer does not want"
        )
        return {"type": "array", "items": object_of(wish), "maxItems": MOST_WISHES, "description": describe}

    def value_schema(self, key: str) -> dict[str, Any]:
        return {"type": ["string", "null"], "enum": [*self._values[key], None], "description": "null unless stated"}

    def notes(self, hide: Callable[[str], str]) -> list[str]:
        meanings = [(f"request {name}", meaning) for name, meaning in self._requests.items()]
        meanings += [(f"{key} {name}", one) for key, values in self._values.items() for name, one in values.items()]
        return [
            " ".join([f"{name}:", meaning.describe, *(as_json(hide(example)) for example in meaning.examples)])
            for name, meaning in meanings
        ]

    def read(self, text: str, wishes: Sequence[Wish], values: dict[str, str | None]) -> Utterance:
        wishes = [wish for wish in wishes if wish.request != NOTHING]
        if any(wish.request not in self._requests for wish in wishes):
            raise Invalid("the model's answer names a request that the schema does not list")
        message = Message(text)
        said = [set(tokens_of(text[part.start : part.end])) - PAUSES for part in message.parts]
        found: dict[int, list[tuple[str, ...]]] = {}
        for wish in wishes[:MOST_WISHES] if said else ():
            # By shared words, since a small model copies loosely. Of equals, a clause with no wish yet.
            words = set(tokens_of(wish.words))
            at = max((len(words & its), place not in found, -place) for place, its in enumerate(said))[2] * -1
            names = dict.fromkeys(name for name in (wish.request, wish.or_perhaps) if name and name in self._requests)
            found.setdefault(at, []).append(tuple(names))
        clauses = [
            Clause(start=clause.start, end=clause.end, plausible=plausible)
            for at, clause in enumerate(message.clauses({}))
            for plausible in dict.fromkeys(found.get(at, [clause.plausible]))
        ]
        stated = {key: value for key, value in values.items() if value is not None and value in self._values[key]}
        return Utterance(clauses=tuple(clauses), values=stated)
