"""`factuality`. Figures are compared by code, since a judge passes a wrong digit easily."""

import re
from collections.abc import Iterator
from typing import Any

from ticketplan.evaluation.answers import Answer, Verdict
from ticketplan.evaluation.metrics.base import Metric
from ticketplan.nlp.drafting import lexicon
from ticketplan.nlp.drafting.figures import unfounded

_LONGEST_SOURCE = 20_000
# A source's number claims nothing, and nor does a list's, which a quotation mark would hide.
_MARKS = re.compile(r"^(?:\[\d+\] |“)", re.MULTILINE)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_CURRENCIES = [sign for sign in lexicon.BEFORE_THE_NUMBER if sign.isalpha()]


class Factuality(Metric):
    name = "factuality"
    question = """\
Is every claim in the `reply` supported by `sources`, `records` or `actions`?
A claim is any statement, promise or offer, and also saying that something has been done, which `actions` must show.
Greetings, apologies and questions claim nothing. The customer's own words support only a mention of what they said.
It fails if one claim has no support, leaves out a condition, or is contradicted by `ground_truth`, which outranks
every other source."""

    def applies(self, answer: Answer) -> bool:
        return answer.reply is not None

    def check(self, answer: Answer) -> Verdict:
        trusted = [*answer.sources, *_stated([answer.record, answer.results, answer.answers])]
        figures = unfounded(_MARKS.sub("", answer.reply or ""), trusted, answer.from_customer, answer.details.values())
        if figures:
            return Verdict.fails(f"No source says {', '.join(f'“{words}”' for words in figures)}.")
        return Verdict.passes("Its numbers, dates, ids and links all stand in the sources.")

    def evidence(self, answer: Answer) -> dict[str, Any]:
        sources = [source[:_LONGEST_SOURCE] for source in answer.sources]
        records = {"customer": answer.record} | answer.results | ({"answers": answer.answers} if answer.answers else {})
        return super().evidence(answer) | {"sources": sources, "records": records}


def _stated(data: Any, key: str = "") -> Iterator[str]:
    """A record's number has no unit. It may be money, or what its key names, as in `eta_days`."""
    if isinstance(data, dict | list):
        pairs = data.items() if isinstance(data, dict) else ((key, item) for item in data)
        yield from (words for name, value in pairs for words in _stated(value, str(name)))
    elif _NUMBER.fullmatch(str(data)):
        named = (word for word in re.findall("[a-z]+|[A-Z][a-z]*", key) if word.lower() in lexicon.UNITS)
        yield from (f"{data} {unit}" for unit in ("", *_CURRENCIES, *named))
    elif isinstance(data, str):
        # 2026-03-27T15:00:00Z is a date and a time, and not one long id.
        yield re.sub(r"(?<=\d{4}-\d\d-\d\d)T(?=\d\d:)", " ", data)
