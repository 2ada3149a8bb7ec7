"""Tells a text's language, where that is plain."""

import re
from functools import cache
from typing import Any

# Among all that the model knows, a short English text passes for Nigerian Pidgin, and a Chinese one for Wu.
KNOWN = frozenset(
    "ar bg cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv nl pl pt ro ru sk sl sv th tr uk vi zh".split()  # noqa: SIM905
)
_SURE = 0.8
_NO_WORDS = re.compile(r"https?://[!-~]+|[!-~]*[\d@][!-~]*")


def language_of(text: str) -> str | None:
    language, confidence = _identifier().classify(_NO_WORDS.sub(" ", text[:2000]))
    return str(language) if confidence >= _SURE else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(sorted(KNOWN))
    return identifier
