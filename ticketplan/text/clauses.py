"""Cuts a message into spans that each hold at most one wish."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from ticketplan.text.letters import body_of
from ticketplan.text.phrasebook import phrasebook
from ticketplan.text.sentences import count_words, sentence_spans
from ticketplan.text.speech_acts import acts_of

# A mail program's wrap, and the lines of an address.
_SOFT_BREAK = re.compile(r"(?<=[^\n]{55}[^\n.!?:。！？])\n(?=[a-zà-ÿ0-9])|(?<=[:,])\n(?![\n*•-])|\n(?=\d{4,5} \w)")
_ABBREVIATION = re.compile(r"(?i)(?:str|\b(?:Nr|St|Ave|Rd|Apt|Mr?s|Sra?|Avda|Núm|bzw|ca|No(?=\. #?\d)))\.(?= )")
_MOST_BEFORE_A_CONTRAST = 120
_EDGES = " \t\r\n,;，；、"


def clauses(text: str) -> list[tuple[int, int]]:
    """Sentences, cut again where a second wish begins. Quoted lines, salutation and signature are in no span."""
    body = _SOFT_BREAK.sub(" ", body_of(text).replace("\r\n", "\n "))
    body = _ABBREVIATION.sub(lambda found: f"{found[0][:-1]}_", body)
    spans = []
    for sentence in sentence_spans(body):
        for start, end in (span for part in _parts(body, *sentence) for span in _contrasted(body, *part)):
            part = body[start:end]
            if any(map(str.isalnum, part)):
                spans.append((end - len(part.lstrip(_EDGES)), start + len(part.rstrip(_EDGES))))
    return spans


def _parts(body: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for joint in _joint().finditer(body, start, end):
        # "Also, please…" has nothing before it, and "…and also" nothing after.
        before, after = body[start : joint.start()][-60:], body[joint.end() : min(end, joint.end() + 60)]
        if count_words(before) >= 2 and count_words(after) >= 1 and not _lead_in().fullmatch(before.strip(_EDGES)):
            yield start, joint.start()
            start = joint.start()
    yield start, end


def _contrasted(body: str, start: int, end: int) -> list[tuple[int, int]]:
    """What follows "I don't want a refund," or "never mind," is a wish of its own, however it begins."""
    for turn in islice(_contrast().finditer(body, start, min(end, start + _MOST_BEFORE_A_CONTRAST)), 3):
        if acts_of(body[start : turn.start()]) & {"negates", "withdraw", "person"}:
            return [(start, turn.start()), (turn.start(), end)]
    return [(start, end)]


@cache
def _contrast() -> re.Pattern[str]:
    return re.compile(rf", |[，,](?!\d)| - |{phrasebook().pattern('contrast')}", re.IGNORECASE)


@cache
def _joint() -> re.Pattern[str]:
    conjunction, wish, verb, new = map(phrasebook().pattern, ("conjunction", "wish", "verb", "new_wish"))
    before_a_word = r"(?![a-zà-ÿ])"
    joined = rf"(?:,? |[，；])(?:{conjunction},? ?){{1,3}}¿?(?:{wish}|{verb}){before_a_word}"
    return re.compile(rf"{joined}|[,;，；] ?¿?{wish}{before_a_word}|{new}", re.IGNORECASE)


@cache
def _lead_in() -> re.Pattern[str]:
    return re.compile(phrasebook().pattern("lead_in"), re.IGNORECASE)
