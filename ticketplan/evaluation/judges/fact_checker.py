"""The cheap fact checker as the judge of `factuality`. It runs on this machine, and knows English only."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from ticketplan.domain.keys import canonical, digest
from ticketplan.domain.knowledge import search_words
from ticketplan.evaluation.answers import Answer, Verdict
from ticketplan.evaluation.judges.base import Spending
from ticketplan.evaluation.metrics.base import Metric
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.drafting.entailment_check import SURE, entailed, is_courtesy
from ticketplan.nlp.languages import language_of
from ticketplan.nlp.local.cache import FACT_CHECK, converted_model
from ticketplan.nlp.local.entailment import Entailment, shared_entailment
from ticketplan.text.sentences import sentences

_CITATION = re.compile(r"^\[\d+\] .*", re.MULTILINE)
_CLAUSE = re.compile(r"[:;] |(?<=^Sorry), |(?<=^Thanks), |(?<=^Thank you), ")


class FactChecker:
    def __init__(self, config: NlpConfig, say: Callable[[str], None]) -> None:
        self.name = Path(config.fact_check_model or "").name
        self.spending = Spending()
        self._model = shared_entailment(converted_model(config, say, FACT_CHECK))

    def version(self, metric: Metric) -> str:
        return digest(canonical([self.name, str(SURE)]))[:12]

    def verdicts(self, metric: Metric, answers: Sequence[Answer], *, afresh: bool = False) -> Iterator[Verdict]:
        return map(self._verdict, answers)

    def _verdict(self, answer: Answer) -> Verdict:
        reply = re.sub("[“”]", "", _CITATION.sub("", answer.reply or ""))
        sources = (*answer.sources, *_records(answer))
        quotable, is_english = [_words(source) for source in sources], language_of(reply) in ("en", None)

        def holds(claim: str) -> bool:
            if claim.endswith(("?", "？")) or is_courtesy(claim) or any(_words(claim) in one for one in quotable):
                return True
            # The ids were compared by code, and the model takes one that its premise lacks for a new claim.
            return is_english and _follows(self._model, _without(claim, answer), sources)

        # Two clauses may rest on two sources.
        unsupported = [one for one in sentences(reply) if not (holds(one) or all(map(holds, _CLAUSE.split(one))))]
        if unsupported and not is_english:
            return Verdict(passed=None, reason="The fact checker knows English only.", by=self.name)
        reason = " ".join(f"No source supports “{claim}”" for claim in unsupported)
        return Verdict(passed=not unsupported, reason=reason or "Each sentence follows from a source.", by=self.name)


_follows: Callable[[Entailment, str, tuple[str, ...]], bool] = lru_cache(maxsize=4096)(entailed)


def _words(text: str) -> str:
    return f" {' '.join(search_words(text))} "


def _without(claim: str, answer: Answer) -> str:
    for detail in answer.details.values():
        claim = claim.replace(f"order {detail}", "the order").replace(f" {detail}", "")
    return claim


def _records(answer: Answer) -> Iterator[str]:
    for data in (answer.record, *answer.results.values()):
        for key, value in data.items() if isinstance(data, dict) else ():
            if not isinstance(value, dict | list):
                yield f"The {key.replace('_', ' ')} is {value}."
