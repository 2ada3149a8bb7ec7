"""The usual words for statuses and priorities, and a form of a word in which its spellings are equal."""

import re
import unicodedata
from functools import lru_cache

_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")


def snake_case(header: str) -> str:
    spaced = _WORD_BOUNDARY.sub(" ", unicodedata.normalize("NFKC", header)).lower()
    return "_".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in spaced).split())


@lru_cache(maxsize=1024)
def plain(word: str) -> str:
    """What is left of a header or a keyword when case, spacing and punctuation do not count."""
    return snake_case(word).replace("_", "").casefold() or word.strip()


def listed(words: str) -> list[str]:
    return [word.strip() for word in words.split(",")]


def _meanings(**words: str) -> dict[str, str]:
    return {plain(word): meaning for meaning, spellings in words.items() for word in listed(spellings)}


STATUSES = _meanings(
    new="new, to do, backlog, neu, 新建",
    open="open, opened, reopened, active, assigned, in progress, work in progress, waiting for support, offen,"
    "in bearbeitung, 处理中",
    pending="pending, waiting, hold, on hold, waiting on customer, waiting for customer, waiting on third party,"
    "pending customer response, awaiting user info, awaiting vendor, pending reminder, stalled, snoozed, wartend,"
    "awaiting problem, awaiting evidence, awaiting caller, awaiting change",
    solved="solved, resolved, done, fixed, completed, gelöst, erledigt, 已解决",
    closed="closed, closed complete, closed incomplete, closed skipped, deleted, cancelled, canceled,"
    "geschlossen, 已关闭",
)

# Bare numbers are left out: 1 is the lowest priority in some helpdesks and the highest in others.
PRIORITIES = _meanings(
    low="low, lowest, minor, trivial, planning, p4, p5, niedrig, 低",
    normal="normal, medium, moderate, standard, p3, mittel, 中, 普通",
    high="high, major, p2, hoch, 高",
    urgent="urgent, highest, critical, blocker, emergency, p0, p1, dringend, kritisch, 紧急",
)
