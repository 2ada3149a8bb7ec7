"""Puts placeholders where a text has an address, a phone number or a card number, and takes them out again."""

import re

_STREETS = "Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Dr|Boulevard|Blvd|Close|Court|Ct|Place|Square|Terrace|Way"
_GAP = r"(?:[^\S\n]?[-\u2010-\u2015][^\S\n]?|[^\S\n]{1,2}|)"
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
            r"(?P<IBAN>(?<![A-Za-z0-9])[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?(?![A-Za-z0-9]))",
            f"(?P<ADDRESS>(?:{'|'.join(_ADDRESSES)}){_PLACE})",
            # A mistyped card number is as private as a right one, so the check digit is not asked.
            rf"(?P<CARD>(?<!\d)\d(?:{_GAP}\d){{13,18}}(?!\d))",
            # Not the digits of an id such as AB-1234567 or #1234567.
            rf"(?P<PHONE>(?<![A-Z\d#])(?<![A-Z]-)[+＋(]?\d(?:(?:{_GAP}|[()./]|\) | \()\d){{6,}}(?!\d))",
        )
    )
)
_NO_PHONE = re.compile(r"\d{4}-\d\d-\d\d( \d\d)?|\d\d?[./-]\d\d?[./-]\d{4}( \d\d)?|\d{1,3}(\.\d{3})+|\d+\.\d\d")
_PLACEHOLDER = re.compile(r"\[(?:EMAIL|IBAN|ADDRESS|CARD|PHONE)_\d+\]")


class Mask:
    """One for each prompt, so that the same number gets the same placeholder all through it."""

    def __init__(self, *, active: bool = True) -> None:
        self._active = active
        self._placeholders: dict[str, str] = {}

    def hide(self, text: str) -> str:
        return _PERSONAL.sub(self._placeholder, text) if self._active else text

    def restore(self, text: str) -> str:
        hidden = {placeholder: words for words, placeholder in self._placeholders.items()}
        return _PLACEHOLDER.sub(lambda match: hidden.get(match[0], match[0]), text)

    def _placeholder(self, match: re.Match[str]) -> str:
        kind = match.lastgroup
        if kind in ("PHONE", "CARD") and _NO_PHONE.fullmatch(match[0]):
            return match[0]
        return self._placeholders.setdefault(match[0], f"[{kind}_{len(self._placeholders) + 1}]")
