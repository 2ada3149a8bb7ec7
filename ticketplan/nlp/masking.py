"""Puts placeholders where a text has an address, a private number or a secret, and takes them out again."""

import re
from typing import Any

from ticketplan.nlp.secrets import names_a_secret, secrets_in

_STREETS = "Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Dr|Boulevard|Blvd|Close|Court|Ct|Place|Square|Terrace|Way"
_GAP = r"(?:[^\S\n]?[-\u2010-\u2015][^\S\n]?|[^\S\n]{1,2}|)"
_EXPIRY_AND_CODE = r"[\s,;|/]{1,3}[01]\d ?/ ?(?:20)?\d\d(?:[\s,;|/]{1,3}\d{3,4})?(?![\d/])"
_NUMBER = r"\d{1,5}[a-zA-Z]?(?![A-Za-z0-9])"
_PLACE = (
    r"(?:,? (?:\d{4,5} [A-ZÄÖÜÉ][\w-]{1,40}|[A-Z][a-z]{1,30},? (?:[A-Z]{2} \d{5}|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2})))?"
)
_ADDRESSES = (
    rf"\b{_NUMBER},? (?:[A-Z0-9][\w'’.-]{{0,30}} ){{1,4}}(?:{_STREETS}|{_STREETS.upper()})\b",
    rf"\b{_NUMBER} (?:[a-z]{{2,30}} ){{1,2}}(?:street|road|avenue|lane|boulevard)\b",
    rf"\b[A-ZÄÖÜ][\w-]{{1,40}}(?: ?[Ss]tra(?:ß|ss)e| ?[Ss]tr\.|weg|platz|gasse| ?[Aa]llee|straat) {_NUMBER}",
    rf"\b{_NUMBER},? (?:[Rr]ue|avenue|boulevard|chemin|impasse)(?: (?:de|du|des|la|le))* [\w'’-]{{1,30}}"
    r"(?: [A-ZÉ][\w-]{1,30}){0,3}",
    rf"\b(?:[Cc]alle|Avenida|Plaza|Via|Piazza|Rua)(?: [^\W\d]{{1,30}}){{1,4}},? {_NUMBER}",
    # Chinese has no spaces to say where an address begins, so a few characters before it may go too.
    r"(?:[一-鿿]{2,4}[省市区县镇]){0,4}[一-鿿]{1,6}(?:路|街|大道|巷|胡同)\d{1,5}(?:弄\d{1,5})?号(?:\d{1,5}(?:号楼|栋|单元|楼|室))*",
)
_PERSONAL = re.compile(
    "|".join(
        (
            r"(?P<EMAIL>(?:(?<![A-Za-z0-9._%+-])[A-Za-z0-9À-ÿ._%+'-]{1,64}|[^\W\x00-\xff]{1,8})"
            r"@[A-Za-z0-9À-ÿ-]{1,63}(?:\.[A-Za-z0-9-]{1,63})+)",
            r"(?P<IBAN>(?<![A-Za-z0-9])[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?(?![A-Za-z0-9])"
            r"|(?<![A-Za-z0-9])[A-Za-z]{2}\d\d[ -]?[A-Za-z\d]{4}(?:[ -]?\d){8,26}(?![A-Za-z0-9]))",
            f"(?P<ADDRESS>(?:{'|'.join(_ADDRESSES)}){_PLACE})",
            # A mistyped card number is as private as a right one, so the check digit is not asked.
            rf"(?P<CARD>(?<!\d)\d(?:{_GAP}\d){{13,18}}?{_EXPIRY_AND_CODE}|(?<!\d)\d(?:{_GAP}\d){{13,19}}(?!\d))",
            # Not the digits of an id such as AB-1234567 or #1234567.
            rf"(?P<PHONE>(?<![A-Z\d#])(?<![A-Z]-)[+＋(]?\d(?:(?:{_GAP}|[()./]|\) | \()\d){{6,}}(?!\d))",
        )
    )
)
_NO_PHONE = re.compile(r"\d{4}-\d\d-\d\d( \d\d)?|\d\d?[./-]\d\d?[./-]\d{4}( \d\d)?|\d{1,3}(\.\d{3})+|\d+\.\d\d")
_PLACEHOLDER = re.compile(r"\[(?:EMAIL|IBAN|ADDRESS|CARD|PHONE|SECRET)_\d+\]")


class Mask:
    """One for each prompt, so that the same number gets the same placeholder all through it."""

    def __init__(self, *, active: bool = True) -> None:
        self._active = active
        self._placeholders: dict[str, str] = {}
        self._hidden: dict[str, str] = {}

    def hide(self, text: str) -> str:
        if not self._active:
            return text
        # Numbers go first, so that no secret's name takes a part of one and leaves the rest.
        text, pieces, at = _PERSONAL.sub(self._placeholder, text), [], 0
        for start, end in secrets_in(text):
            pieces += [text[at:start], self._named("SECRET", self.restore(text[start:end]))]
            at = end
        return "".join([*pieces, text[at:]])

    def hide_data(self, data: Any, *, is_secret: bool = False) -> Any:
        """In JSON's shapes, where a key can say that its value is a secret."""
        if isinstance(data, dict):
            return {
                self.hide(str(key)): self.hide_data(value, is_secret=is_secret or names_a_secret(str(key)))
                for key, value in data.items()
            }
        if isinstance(data, list | tuple):
            return [self.hide_data(value, is_secret=is_secret) for value in data]
        # A database may give a card or phone number as a number.
        if type(data) not in (str, int) or data == "":
            return data
        hidden = self._named("SECRET", str(data)) if is_secret and self._active else self.hide(str(data))
        return data if hidden == str(data) else hidden

    def restore_data(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {self.restore(key): self.restore_data(value) for key, value in data.items()}
        if isinstance(data, list):
            return list(map(self.restore_data, data))
        return self.restore(data) if isinstance(data, str) else data

    def restore(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda match: self._hidden.get(match[0], match[0]), text)

    def _placeholder(self, match: re.Match[str]) -> str:
        kind = match.lastgroup
        if kind in ("PHONE", "CARD") and _NO_PHONE.fullmatch(match[0]):
            return match[0]
        return self._named(str(kind), match[0])

    def _named(self, kind: str, words: str) -> str:
        placeholder = self._placeholders.setdefault(words, f"[{kind}_{len(self._placeholders) + 1}]")
        self._hidden[placeholder] = words
        return placeholder
