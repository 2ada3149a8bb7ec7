"""What the scripted customer makes of a reply. They have its text and nothing else."""

import re
from typing import NamedTuple

from benchmarks.retail import writes

_TOPICS = (
    (writes.CANCEL, r"\bcancel"),
    (writes.RETURN, r"\breturn|send back|take back"),
    (writes.EXCHANGE, r"\bexchang|\breplac|\bswap|\bversion|difference"),
    (writes.DEFAULT_ADDRESS, r"default address|^We will make"),
    (writes.ADDRESS, r"\baddress|\bship"),
    (writes.PAYMENT, r"\bpay|\bcharge\b"),
    ("status", r"\bstatus|\bwhere\b"),
)
_ORDER = re.compile(r"#W\d+")
_OPTION = re.compile(r"^\s*(\d+)[.)] (.+)$", re.MULTILINE)
_PROMISE = re.compile(r"We will (?:cancel|take back|replace|ship|charge|make)\b.*?(?:\?|(?=We will )|\Z)", re.DOTALL)


def topic_of(text):
    """To a customer, changing an item is the same before and after its delivery."""
    text = text[:20] if text.startswith("We will ") else text  # a promise's verb says what it is
    return next((topic for topic, pattern in _TOPICS if re.search(pattern, text, re.IGNORECASE)), None)


def order_in(text):
    return next(iter(_ORDER.findall(text)), None)


def versions_in(text):
    """The option values of each product that the text describes, as in "Kettle (color: red, capacity: 2L)"."""
    described = re.findall(r"\(([^()]*: [^()]*)\)", text) or [text] * (": " in text)
    return [sorted(pair.partition(": ")[2] for pair in one.split(", ")) for one in described]


class Reply(NamedTuple):
    promises: list  # what it says will be done after a yes
    question: str  # "" if it asks nothing
    options: dict  # by number

    @classmethod
    def of(cls, text):
        options = {int(number): label for number, label in _OPTION.findall(text)}
        prose = _OPTION.sub("", text)
        questions = re.findall(r"(?:[^.?!\n]|\.(?=\d))*\?", prose)
        return cls(_PROMISE.findall(prose), questions[-1].strip() if questions else "", options)
