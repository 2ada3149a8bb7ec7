"""`format_compliance`."""

import re
from collections.abc import Iterator
from typing import Any

from ticketplan.evaluation.answers import Answer, Verdict
from ticketplan.evaluation.metrics.base import Metric
from ticketplan.nlp.languages import KNOWN, language_of

SMS_CHARACTERS = 480

_MARKDOWN = {
    # A folded YAML template puts a table's rows on one line.
    "a Markdown table": r"\| ?:?-+:? ?\||(?<![\w-]):?-+:? *\| *:?-+(?![\w>])|^ *\|.*\|.*\| *\n *\|",
    "a Markdown heading": r"^#{1,6} \S",
    "Markdown emphasis": r"\*\*[^\s*][^*\n]*\*\*|(?<!\w)__[^\s_][^_\n]*__(?!\w)",
    "a Markdown link": r"\[[^\[\]\n]+\]\([^()\s]+\)",
    "Markdown code": r"```|`[^`\n]+`",
}
_HTML = {"HTML": r"</[a-zA-Z][a-zA-Z0-9]*>|<(?:br|hr|img|p|li)\b[^<>@]*>|&(?:nbsp|amp|lt|gt|quot|#\d+);"}
_BLANKS = {
    "a blank that was not filled in": r"\{\{|\{%|\{\w+\}|\b(?:Dear|Hello|Hi) None\b"
    r"|\[(?:[A-Z][A-Z_ ]+\d*|(?i:(?:your|customer|insert) [\w ]+|name|date))\](?!\()"
}
_UNFIT = {
    "plain": _MARKDOWN | _HTML | _BLANKS,
    "sms": _MARKDOWN | _HTML | _BLANKS,
    "markdown": _HTML | _BLANKS,
    "html": _MARKDOWN | _BLANKS,
}


class FormatCompliance(Metric):
    name = "format_compliance"
    question = """\
Does the `reply` suit its `channel`? `plain` and `sms` show no markup, `markdown` no HTML, and `html` no Markdown.
It must be in one of `languages`, or if none is given, in the language of the customer's last message; for a message
that mixes languages, in any of them. It must read as a finished message to a customer, with no notes, raw data or
placeholders. Whether it is true or helpful does not count."""

    def applies(self, answer: Answer) -> bool:
        return answer.reply is not None

    def check(self, answer: Answer) -> Verdict:
        faults = list(_faults(answer, answer.reply or ""))
        return Verdict.fails(" ".join(faults)) if faults else Verdict.passes("No stray markup or wrong language.")

    def evidence(self, answer: Answer) -> dict[str, Any]:
        shown = {key: value for key, value in super().evidence(answer).items() if key in ("conversation", "reply")}
        return shown | {"channel": answer.channel, "languages": answer.languages}


def _faults(answer: Answer, reply: str) -> Iterator[str]:
    for what, pattern in _UNFIT[answer.channel].items():
        if re.search(pattern, reply, re.MULTILINE):
            yield f"It holds {what}, and the channel is {answer.channel}."
    if answer.channel == "sms" and len(reply) > SMS_CHARACTERS:
        yield f"It has {len(reply):,} characters, and three text messages hold {SMS_CHARACTERS}."
    # A bare order number has no language, so an earlier message tells.
    theirs = answer.languages or [next(filter(None, map(language_of, reversed(answer.from_customer))), "")]
    if set(theirs) <= KNOWN and (ours := language_of(reply)) and ours not in theirs:
        yield f"It is in {ours}, and should be in {' or '.join(theirs)}."
