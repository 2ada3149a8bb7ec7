"""Takes a customer out of a case, and leaves it fit to play: an order number still looks like one."""

import random
import re
import string
from collections.abc import Iterable
from typing import Any

from ticketplan.nlp.masking import Mask

NAME = "[NAME]"

_CAPITALS = "".join(letter for letter in map(chr, range(0x530)) if letter.isupper())
_WORD = rf"[{_CAPITALS}][^\W\d_]*(?:['’-][^\W\d_]+)*"
_NAMES = rf"(?P<name>{_WORD}(?:(?:(?<=\b[A-Z])\.)? (?:(?:van|von|de|der|da|del) )*{_WORD}){{0,3}})"
_SIGN_OFFS = (
    "regards|wishes|sincerely|faithfully|truly|cheers|thanks|thank you|best"
    "|grüßen?|gruß|cordialement|saludos|atentamente"
)
_NOBODY = "Team|Support|Sir|Madam|All|There|Customer|Service|Help|Everyone"
# Where a name stands by custom. The model that could find any name is too large to ship for this.
_INTRODUCED = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"(?i:my name is|name:|mein name ist|ich heiße|je m'appelle|me llamo|mi nombre es) {_NAMES}",
        rf"\b(?:Mrs?|Ms|Miss|Dr|Herrn?|Frau|Mme|Sra?)\.? {_NAMES}",
        rf"^(?:Hi|Hello|Dear|Hallo|Liebe[r]?|Bonjour|Hola) (?!(?:{_NOBODY})s?\b){_NAMES}(?:[,!]|\s*$)",
        rf"\b(?i:{_SIGN_OFFS})(?:,\s*| |[.!]?\s*\n\s*){_NAMES}[ .\r]*(?:$|[|(])",
        r"我叫(?P<name>[一-鿿]{2,3})",
    )
]
_LINK = re.compile(r"(?:https?://|\bwww\.)[!-~]*[\w/]")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_HANDLE = re.compile(r"(?<![\w.])@\w{3,30}|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b")
_LONG_NUMBER = re.compile(r"(?<![\d.,€$£])\d{5,}(?![.,]?\d| ?(?:EUR|USD|GBP|CHF|€|元))")
_EMAIL = re.compile(r"\[EMAIL_\d+\]")
_NAME_KEY = re.compile(r"(?i)name(?:$|_on)|^(?:company|customer|recipient|buyer|owner)$")
_THINGS = re.compile(r"(?i)item|product|line|article|file|carrier|team|plan|status")
_AMOUNT_KEY = re.compile(r"(?i)total|amount|price|sum|cost|balance|value|cents")
_PERSONAL_KEY = re.compile(
    r"(?i)address|street|zip|post(?:al)?_?code|phone|mobile|birth|iban|password|token"
    r"|(?:^|_)(?:city|town|line\d|lat|lon|lng|dob|tel|card|ip)(?:$|_)"
)


class Anonymiser:
    """One for a case, so that the same address becomes the same in the text, the record and the results."""

    def __init__(self, details: Iterable[str], everything: Any) -> None:
        self._random = random.SystemRandom()
        self._mask = Mask()
        self._stand_ins: dict[str, str] = {}
        self._emails: dict[str, str] = {}
        self._details = _any_of((detail for detail in details if "@" not in detail), bounded=False)
        whole = set(_names_in(everything))
        parts = whole | {part for name in whole for part in name.split() if len(part) > 2 and not part.islower()}
        # In lower case, a short name is too often a word: will, may, mark.
        self._names = _any_of({*parts, *map(str.upper, parts), *(name.lower() for name in parts if len(name) > 4)})

    def text(self, text: str) -> str:
        # Links and addresses go whole, even with a detail in them. Details come next, since a mask would take a long
        # order number for a telephone's.
        text = _ADDRESS.sub(lambda match: self._mask.hide(match[0]), _LINK.sub("https://example.test/link", text))
        pieces = self._details.split(text)
        text = "".join(self._like(piece) if at % 2 else self._between(piece) for at, piece in enumerate(pieces))
        return _EMAIL.sub(self._email, text)

    def data(self, data: Any, key: str = "") -> Any:
        if isinstance(data, dict):
            inner = {name: self.data(value, key if _is_personal(key) else str(name)) for name, value in data.items()}
            return {self.text(name) if "@" in name else name: value for name, value in inner.items()}
        if isinstance(data, list | tuple):
            return [self.data(value, key) for value in data]
        if isinstance(data, bool | None):
            return data
        if _is_personal(key) and "@" not in str(data):
            return "[REMOVED]"
        if _AMOUNT_KEY.search(key) and re.fullmatch(r"-?[\d.,]+", str(data)):
            return data
        if isinstance(data, int) and (key.lower().endswith("id") or data >= 10_000):
            return int(self._like(str(data)))
        return self.text(data) if isinstance(data, str) else data

    def _between(self, text: str) -> str:
        text = self._names.sub(NAME, _HANDLE.sub("[REMOVED]", self._mask.hide(text)))
        return _LONG_NUMBER.sub(lambda match: self._like(match[0]), text)

    def _email(self, placeholder: re.Match[str]) -> str:
        address = self._mask.restore(placeholder[0]).lower()
        return self._emails.setdefault(address, f"person{len(self._emails) + 1}@example.test")

    def _like(self, original: str) -> str:
        """Other digits, or where it has none, other letters."""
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
            yield from _names_in(value, key if _THINGS.search(key) else str(name))
    elif isinstance(data, list | tuple):
        for value in data:
            yield from _names_in(value, key)
    elif isinstance(data, str):
        if _NAME_KEY.search(key) and not _THINGS.search(key) and data.strip() and "@" not in data:
            yield data.strip()
        elif key.lower() == "email" and len(parts := re.findall("[a-z]{3,}", data.lower().partition("@")[0])) > 1:
            yield " ".join(parts).title()
        yield from (match["name"] for pattern in _INTRODUCED for match in pattern.finditer(data))


def _any_of(words: Iterable[str], *, bounded: bool = True) -> re.Pattern[str]:
    either = "|".join(map(re.escape, sorted(filter(None, set(words)), key=len, reverse=True))) or "(?!)"
    return re.compile(f"(?<![A-Za-zÀ-ÿ])(?:{either})(?![A-Za-zÀ-ÿ])" if bounded else f"({either})")
