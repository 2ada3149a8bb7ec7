"""A cheap guess at a text's language, by its script and its commonest words."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from ticketplan.text.phrasebook import LANGUAGES, folded, phrasebook

NO_WORDS = re.compile(r"https?://[!-~]+|(?<![!-~])[!-~]*[\d@][!-~]*")
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+")
_ENOUGH_CHARACTERS = 1000


def plain_language(text: str) -> str | None:
    """One of English, German, Spanish, French and Chinese. None over "ok", a number, an address or a name."""
    words = _words(text)
    # Kana, which make the Chinese characters beside them Japanese, and any other script.
    if 5 * sum("\u0370" <= word[0] < "\u3400" or word[0] > "\u9fff" for word in words) > len(words) / 2:
        return None
    return language_by_words(words)


def common_share(text: str, language: str) -> float:
    """How much of the text is made of that language's commonest words."""
    words, speakers = _words(text), _speakers()
    return sum(language in speakers.get(word, ()) for word in words) / max(len(words), 1)


def _words(text: str) -> list[str]:
    return _WORD.findall(folded(NO_WORDS.sub(" ", text[:_ENOUGH_CHARACTERS])))


def language_by_words(words: Sequence[str]) -> str | None:
    speakers = _speakers()
    counts: Counter[str] = Counter()
    for word in words:
        for language in speakers.get(word, ()):
            counts[language] += 2 if word in _telling() else 1
    (best, most), (_, second) = [*counts.most_common(2), ("", 0), ("", 0)][:2]
    # One word tells in "danke" and "the kettle", and not in "Rue de la Paix" or a sentence in Dutch.
    if most == second or (most < 2 and len(words) > 2) or (best != "zh" and 4 * most < len(words)):
        return None
    return best


@cache
def _speakers() -> dict[str, tuple[str, ...]]:
    speakers: dict[str, tuple[str, ...]] = {}
    for language in LANGUAGES:
        for word in set(phrasebook().words(language, "common")):
            speakers[word] = (*speakers.get(word, ()), language)
    return speakers


@cache
def _telling() -> frozenset[str]:
    return frozenset(word for language in LANGUAGES for word in phrasebook().words(language, "telling"))
