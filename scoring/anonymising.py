"""Takes a customer out of a case, and leaves it fit to play: an order number still looks like one."""

import random
import re
import string
from collections.abc import Iterable
from typing import Any

from nlp.masking import Mask

NAME = "[NAME]"

_WORD = r"[A-ZÀ-ÖØ-Þ][^\W\d_]*(?:['’-][^\W\d_]+)*"
_NAMES = rf"(?P<name>{_WORD}(?:(?:(?<=\b[A-Z])\.)? (?:(?:van|von|de|der|da|del) )*{_WORD}){{0,3}})"
_SIGN_OFFS = "regards|wishes|sincerely|cheers|thanks|thank you|best|grüßen?|gruß|cordialement|saludos|atentamente"
# Where a name stands by custom. The model that could find any name is too large to ship for this.
_INTRODUCED = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"(?i:my name is|name:|mein name ist|ich heiße|je m'appelle|me llamo|mi nombre es) {_NAMES}",
        rf"\b(?:Mrs?|Ms|Miss|Dr|Herrn?|Frau|Mme|Sra?)\.? {_NAMES}",
        rf"^(?:Hi|Hello|Dear|Hallo|Liebe[r]?|Bonjour|Hola) (?!Team|Support|Sir|Madam|All|There){_NAMES}[,!]",
        rf"\b(?i:{_SIGN_OFFS})(?:,\s*|[.!]?\s*\n\s*){_NAMES}[ .]*$",
        r"我叫(?P<name>[一-鿿]{2,3})",
    )
]
_LINK = re.compile(r"https?://[!-~]*[\w/]")
_LONG_NUMBER = re.compile(r"(?<![\d.,])\d{5,}(?![.,]?\d)")
_EMAIL = re.compile(r"\[EMAIL_\d+\]")
_NAME_KEY = re.compile(r"(?i)^(?:|first|last|full|given|family|sur|customer|user|display|contact)[_ -]?name$|^company$")
_PERSONAL_KEY = re.compile(r"(?i)address|street|city|zip|post_?code|phone|mobile|birth|iban|card|password|token|^ip$")


class Anonymiser:
    """One for a case, so that the same address becomes the same in the text, the record and the results."""

    def __init__(self, details: Iterable[str], everything: Any) -> None:
        # Seeded with nothing of the original, which so cannot be worked out again.
        self._random = random.Random(0)
        self._mask = Mask()
        self._stand_ins: dict[str, str] = {}
        self._emails: dict[str, str] = {}
        self._details = _any_of(details, bounded=False)
        whole = set(_names_in(everything))
        parts = {part for name in whole for part in name.split() if len(part) > 2 and not part.islower()}
        self._names = _any_of({*whole, *parts, *map(str.upper, whole | parts), *map(str.lower, whole - parts)})

    def text(self, text: str) -> str:
        # Details first, since a mask would take a long order number for a telephone's.
        pieces = self._details.split(text)
        return "".join(self._like(piece) if at % 2 else self._between(piece) for at, piece in enumerate(pieces))

    def data(self, data: Any, key: str = "") -> Any:
        if isinstance(data, dict):
            return {name: self.data(value, key if _is_personal(key) else str(name)) for name, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.data(value, key) for value in data]
        if isinstance(data, bool | None):
            return data
        if _is_personal(key) and "@" not in str(data):
            return "[REMOVED]"
        if isinstance(data, int) and key.lower().endswith("id"):
            return int(self._like(str(data)))
        return self.text(data) if isinstance(data, str) else data

    def _between(self, text: str) -> str:
        text = self._mask.hide(_LINK.sub("https://example.test/link", text))
        text = _LONG_NUMBER.sub(lambda match: self._like(match[0]), self._names.sub(NAME, text))
        return _EMAIL.sub(self._email, text)

    def _email(self, placeholder: re.Match[str]) -> str:
        address = self._mask.restore(placeholder[0]).lower()
        return self._emails.setdefault(address, f"person{len(self._emails) + 1}@example.test")

    def _like(self, original: str) -> str:
        """Other digits, or where it has none, other letters."""
        if "@" in original:
            return self._between(original)
        kinds = [string.digits] if re.search("[0-9]", original) else [string.ascii_lowercase, string.ascii_uppercase]
        while self._stand_ins.get(original, original) == original:
            swapped = (self._random.choice(next((kind[1:] for kind in kinds if c in kind), c)) for c in original)
            self._stand_ins[original] = "".join(swapped) if re.search("[0-9A-Za-z]", original) else "[REMOVED]"
        return self._stand_ins[original]


def _is_personal(key: str) -> bool:
    return bool(_PERSONAL_KEY.search(key))


def _names_in(data: Any, key: str = "") -> Iterable[str]:
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _names_in(value, str(name))
    elif isinstance(data, list | tuple):
        for value in data:
            yield from _names_in(value, key)
    elif isinstance(data, str):
        if _NAME_KEY.search(key) and data.strip():
            yield data.strip()
        elif key.lower() == "email" and len(parts := re.findall("[a-z]{3,}", data.lower().partition("@")[0])) > 1:
            yield " ".join(parts).title()
        yield from (match["name"] for pattern in _INTRODUCED for match in pattern.finditer(data))


def _any_of(words: Iterable[str], *, bounded: bool = True) -> re.Pattern[str]:
    either = "|".join(map(re.escape, sorted(filter(None, set(words)), key=len, reverse=True))) or "(?!)"
    return re.compile(f"(?<![A-Za-zÀ-ÿ])(?:{either})(?![A-Za-zÀ-ÿ])" if bounded else f"({either})")
