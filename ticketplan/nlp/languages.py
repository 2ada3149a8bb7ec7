"""Tells a text's language, where that is plain."""

import re
from functools import cache
from typing import Any

from ticketplan.text.languages import NO_WORDS, common_share, plain_language
from ticketplan.text.letters import body_of
from ticketplan.text.phrasebook import LANGUAGES
from ticketplan.text.speech_acts import acts_of

# Among all that the model knows, a short English text passes for Nigerian Pidgin, and a Chinese one for Wu.
KNOWN = frozenset(
    "ar bg cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv nl pl pt ro ru sk sl sv th tr uk vi zh".split()  # noqa: SIM905
)
_SURE, _SURE_OF_A_SCRIPT = 0.8, 0.5
_MOSTLY_COMMON = 0.7
_ENOUGH_CHARACTERS = 2000
_WORD = re.compile(r"[^\W\d_]+")
_NOT_LATIN = re.compile("[\u0370-\u1dff\u3040-\ud7af]")


def language_of(text: str) -> str | None:
    """The commonest words tell a short sentence best, and the model tells Portuguese from Spanish."""
    text = text[:_ENOUGH_CHARACTERS]
    plain = plain_language(text)
    if plain and common_share(text, plain) >= _MOSTLY_COMMON:
        return plain
    language, confidence = _identifier().classify(NO_WORDS.sub(" ", text))
    if confidence < (_SURE_OF_A_SCRIPT if _NOT_LATIN.search(text) else _SURE) or (plain and language in LANGUAGES):
        return plain
    return str(language)


def language_spoken(message: str) -> str | None:
    """The language to answer in. None over a bare "ok", a number, an address or a product's name."""
    text = body_of(message).strip()[:_ENOUGH_CHARACTERS] or message
    words = _WORD.findall(NO_WORDS.sub(" ", text))
    if not words or (len(words) <= 2 and len(text) <= 12 and acts_of(text) & {"yes", "no"}):
        return None
    is_address = re.search(r"\b\d+\w?(?:,|$|\s+[A-Z])", text) and 2 * sum(map(str.istitle, words)) > len(words)
    if is_address and "asks" not in acts_of(text):
        return None
    language = language_of(text)
    if not _NOT_LATIN.search(text):
        plain = plain_language(text)
        if len(words) <= 2:
            return plain if plain and common_share(text, plain) == 1 else None
        if not plain and (len(words) < 4 or sum(not word.istitle() for word in words) < 3):
            return None
    # A name has none of the small words that hold a sentence together.
    return None if language in LANGUAGES and not common_share(text, language) else language


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(sorted(KNOWN))
    return identifier
