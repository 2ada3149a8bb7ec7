"""What was made from customers' words: examples in stored policies, and cases in stored evaluations."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import pairwise

from ticketplan.audit.erasure.people import Person
from ticketplan.domain.examples import examples_in, without_examples
from ticketplan.domain.keys import digest
from ticketplan.domain.knowledge import search_words
from ticketplan.store import audit, audit_erasure, examples
from ticketplan.store.database import Transaction

# What masking and anonymising leave in the place of something private.
_STAND_IN = re.compile(r"\[[A-Z]+(?:_\d+)?\]|person\d+@example\.test|https://example\.test/link")
_WORDS_A_STAND_IN = 12
# From this length on, a text is someone's even as a part of what they wrote, or after small edits.
_DISTINCTIVE_WORDS = 8
_SHARED_PAIRS = 0.8


class Wording:
    """What was written on one ticket, to hold other texts against."""

    def __init__(self, texts: Iterable[str], *, with_numbers: bool) -> None:
        self._messages = [_words(text, with_numbers) for text in texts]
        self._pairs = {pair for message in self._messages for pair in pairwise(message)}
        self._vocabulary = {word for message in self._messages for word in message}

    def is_source_of(self, pieces: list[list[str]]) -> bool:
        """`pieces` are a text's words, between its stand-ins."""
        words = [word for piece in pieces for word in piece]
        if not words or self._vocabulary.isdisjoint(words):
            return False
        pairs = [pair for piece in pieces for pair in pairwise(piece)]
        if len(pairs) >= _DISTINCTIVE_WORDS:
            return sum(pair in self._pairs for pair in pairs) >= _SHARED_PAIRS * len(pairs)
        longest = len(words) + _WORDS_A_STAND_IN * (len(pieces) - 1)
        rests = (iter(message) for message in self._messages if len(message) <= longest)
        return any(all(word in rest for word in words) for rest in rests)


class Copies:
    """Those of some tickets. Make it while the tickets still have their text, in the transaction that erases them."""

    def __init__(self, transaction: Transaction, keys: Collection[str], person: Person | None, *, partly: bool) -> None:
        """With `partly`, only the person's own messages count."""
        self._transaction = transaction
        self._texts: dict[str, list[str]] = defaultdict(list)
        self._names = set(person.emails if person else ())
        for key, source, author, title, body in audit_erasure.said(transaction, keys):
            is_theirs = person is not None and person.wrote(source, author)
            if is_theirs or not partly:
                self._texts[key] += filter(None, (body, title and f"{title}\n{body or ''}"))
            # A first name alone is many people's.
            if is_theirs and re.search(r"\w \w|[一-鿿]{2}", name := str(author.get("name") or "")):
                self._names.add(name.strip().lower())
        self.examples: set[str] = set()
        self.cases: set[tuple[str, str]] = set()
        """Each by its dataset and its id."""
        self._documents: dict[str, str] = {}
        self._answers: list[audit_erasure.Evaluation] = []
        if self._texts:
            self._find_examples()
            self._find_cases()

    @property
    def new_hashes(self) -> dict[str, str]:
        """For the chain, which then vouches for each policy that no longer fits its hash."""
        return {key: digest(text) for key, text in self._documents.items()}

    def erase(self) -> None:
        transaction = self._transaction
        if self.examples:
            examples.note_erased(transaction, self.examples)
        audit_erasure.rewrite_policies(transaction, self._documents)
        for row in self._answers:
            kept = [one for one in json.loads(row.answers) if (row.dataset, one["answer"]["case"]) not in self.cases]
            for score in () if row.metric else row.summary.get("scores", ()):
                for flip in score.get("flipped", ()):
                    flip["reason"] = "" if (row.dataset, flip["case"]) in self.cases else flip["reason"]
            audit_erasure.rewrite_evaluation(transaction, row, kept)

    def _find_examples(self) -> None:
        is_copy = self._matcher(with_numbers=True)
        for policy, document in audit.policy_documents(self._transaction):
            if found := set(filter(is_copy, examples_in(document))):
                self.examples |= found
                self._documents[policy] = without_examples(document, found)

    def _find_cases(self) -> None:
        # A case has other numbers than the ticket that it was made from.
        is_copy = self._matcher(with_numbers=False)
        for row in audit_erasure.evaluations(self._transaction):
            for answer in (one["answer"] for one in json.loads(row.answers)):
                if any(is_copy(said["text"]) for said in answer["conversation"] if said["role"] == "customer"):
                    self.cases.add((row.dataset, answer["case"]))
        if self.cases:
            datasets = {dataset for dataset, _ in self.cases}
            self._answers = [row for row in audit_erasure.evaluations(self._transaction) if row.dataset in datasets]

    def _matcher(self, *, with_numbers: bool) -> Callable[[str], bool]:
        wordings = [Wording(texts, with_numbers=with_numbers) for texts in self._texts.values()]

        @cache
        def is_copy(text: str) -> bool:
            pieces = [_words(piece, with_numbers) for piece in _STAND_IN.split(text)]
            return any(name in text.lower() for name in self._names) or any(
                one.is_source_of(pieces) for one in wordings
            )

        return is_copy


def _words(text: str, with_numbers: bool) -> list[str]:
    return search_words(text if with_numbers else re.sub(r"\d", "0", text))
