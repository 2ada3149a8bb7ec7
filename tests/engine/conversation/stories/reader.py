"""Stands in for the model. It knows what each sentence was meant to say, and is wrong at random."""

from datetime import datetime
from functools import lru_cache

from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW, Clause, Extraction, Reading, Utterance
from ticketplan.nlp.details import find_mentions, with_mentions

_WRONG_VALUES = {str: ["AB-1001", "AB-1003"], "date": ["2026-02-02"], dict: [{"value": "77.00"}]}
_QUESTIONS = {}


class Reader:
    def __init__(self, random, wrong):
        self.random, self.wrong = random, wrong
        self.meant = {}
        """By text, its sentences, each with the request that it asks for."""

    def read(self, questions, text, at):
        random, names = self.random, [*questions.dialogue.requests, OTHER, NOTHING, WITHDRAW, PERSON]
        sentences = self.meant.get(text) or [(text, NOTHING)]
        if self._errs():
            sentences = [(text, random.choice(sentences)[1])]
        clauses = []
        for sentence, meant in sentences:
            plausible = [meant if meant in names else OTHER]
            if self._errs():
                plausible = random.sample(names[: -1 if random.random() < 0.8 else None], random.choice([1, 1, 2]))
            start = text.index(sentence)
            clauses.append(Clause(start=start, end=start + len(sentence), plausible=plausible))
        values = {name: random.choice(list(some)) for name, some in questions.dialogue.values.items() if self._errs()}
        language = random.choice(["de", "en", "zh"]) if self._errs() else None
        angry = ("outrage" in text) != self._errs(0.3)
        reading = Reading(value=angry, confidence=0.9, plausible=(angry, not angry)[: 1 + self._errs(0.2)])
        _QUESTIONS[questions.hash] = questions
        mentions = {
            name: tuple(self._misread(name, one) for one in found)
            for name, found in _mentions(questions.hash, text, at[:10]).items()
            if not self._errs(0.3)
        }
        utterance = Utterance(language=language, clauses=clauses, values=values)
        return with_mentions(
            Extraction(facts={"angry": reading}, model="story", utterance=utterance), questions, text, mentions
        )

    def _errs(self, share=1.0):
        return self.random.random() < self.wrong * share

    def _misread(self, name, found):
        if not self._errs():
            return found
        wrong = _WRONG_VALUES["date" if "date" in name else type(found.values[0])]
        return found.model_copy(update={"values": (self.random.choice(wrong),)})


@lru_cache(maxsize=4096)
def _mentions(questions, text, day):
    return find_mentions(_QUESTIONS[questions], text, datetime.fromisoformat(f"{day}T09:00:00Z"))
