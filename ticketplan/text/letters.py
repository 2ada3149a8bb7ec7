"""Finds the body of a message, between its salutation and its signature. In doubt, text is body."""

import re
from functools import cache
from typing import NamedTuple

from ticketplan.text.phrasebook import LANGUAGES, folded, phrasebook
from ticketplan.text.quotes import history_start

_QUOTED = re.compile(r"^[ \t]*>.*", re.MULTILINE)
_ATTRIBUTION = re.compile(r"^.{0,200}(?:wrote|schrieb|écrit|escribió|写道).{0,80}[:：]\s{0,9}\n(?=>)", re.MULTILINE)
_MAY_HAVE_A_HISTORY = re.compile("[:：]|--")
_POSTSCRIPT = re.compile(r"^\W*P\.? ?S\b", re.MULTILINE)
_CONTACT = re.compile(r"@|www\.|https?:|\d{3}|\|")
_PARAGRAPH_END = re.compile(r"\w[.!]+[ \r]*\n\s*\Z")
_REFERENCE = re.compile(r"#\w*\d|[A-Za-z]-?\d{5}(?![\w.]*@)|^\s*[1-9]\d{3,8}\s*$")
_NAME_WORD = re.compile(r"[^\W\d_]+")
_HAN = re.compile("[\u3400-\u9fff]")
_PARTICLES = frozenset({"de", "del", "la", "le", "von", "van", "der", "du", "y", "of", "and"})
_SIGNATURE_CHARACTERS = 400
_MOST_NAME_WORDS = 4


class _Patterns(NamedTuple):
    salutation: re.Pattern[str]
    sign_off: re.Pattern[str]
    footer: re.Pattern[str]
    no_contacts: frozenset[str]
    no_names: frozenset[str]


def body_of(text: str, *, is_signed: bool = False) -> str:
    """The text with spaces in place of quoted lines, salutation and signature, so that positions stay.

    A sign-off that is all there is stays, without the name: "Thanks, Pat" does thank.
    With `is_signed`, a name under a whole sentence and an empty line is a signature even with no sign-off.
    """
    patterns = _patterns()
    if ">" in text:
        text = _QUOTED.sub(_spaces, _ATTRIBUTION.sub(_spaces, text))
    if "\n" in text and _MAY_HAVE_A_HISTORY.search(text):
        text = text[: history_start(text)]
    text = text.rstrip()
    footer = patterns.footer.search(text, max(0, len(text) - _SIGNATURE_CHARACTERS))
    if footer and not _goes_on(footer["below"] or ""):
        text = text[: footer.start()].rstrip()
    if (opening := patterns.salutation.match(text)) and (not opening["name"].strip() or _is_name(opening["name"])):
        text = _spaces(opening) + text[opening.end() :]
    for closing in patterns.sign_off.finditer(text, max(0, len(text) - _SIGNATURE_CHARACTERS)):
        if _is_signature(text[closing.end() :], on_its_own_line="\n" in closing[0].lstrip()):
            return text[: closing.start()] if text[: closing.start()].strip() else text[: closing.end()]
    above, _, last = text.rpartition("\n")
    return above if is_signed and _PARAGRAPH_END.search(above[-_SIGNATURE_CHARACTERS:]) and _is_name(last) else text


def _spaces(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _goes_on(below: str) -> bool:
    """Whether what stands under "-- " is more of the message, as "but not before Friday" is."""
    patterns, line = _patterns(), below.strip().partition("\n")[0]
    if _POSTSCRIPT.search(below):
        return True
    if patterns.sign_off.match(line) or patterns.footer.match(line) or _is_name(line):
        return False
    if _HAN.search(line):
        return not patterns.no_contacts.isdisjoint(line)
    words = [word for word in _NAME_WORD.findall(line) if word.lower() not in _PARTICLES | {"the"}]
    is_a_title = len(words) > 2 and all(word[0].isupper() for word in words)
    return bool(words) and not is_a_title and folded(words[0]) in patterns.no_names


def _is_signature(rest: str, *, on_its_own_line: bool) -> bool:
    name, *below = [line for line in rest.splitlines() if line.strip()] or [""]
    if below and not on_its_own_line:
        return False
    return _is_name(name, any_case=on_its_own_line) and all(map(_is_contact, below))


def _is_name(line: str, *, any_case: bool = False) -> bool:
    words = [word for word in _NAME_WORD.findall(line) if word not in _PARTICLES]
    if not 0 < len(words) <= _MOST_NAME_WORDS or re.search(r"[\d?？:,，]", line):
        return False
    if _HAN.search(line):
        return len("".join(words)) <= 3 and _patterns().no_contacts.isdisjoint(line)
    is_capitalised = all(word[0].isupper() for word in words) or (any_case and len(words) == 1)
    return is_capitalised and _patterns().no_names.isdisjoint(folded(word) for word in words if len(word) > 1)


def _is_contact(line: str) -> bool:
    """A line under the name: a role, a firm, an address or a telephone number, but not an order's number."""
    if _REFERENCE.search(line):
        return False
    words = [word for word in _NAME_WORD.findall(re.sub(r"\S*(?:@|www\.|://)\S*", "", line)) if word not in _PARTICLES]
    if _HAN.search(line):
        return bool(_CONTACT.search(line)) and len("".join(words)) <= 4
    is_plain = _patterns().no_contacts.isdisjoint(folded(word) for word in words if len(word) > 1)
    return is_plain and not re.match(r"\W*P\.? ?S\b|.*[?!]", line) and sum(word.islower() for word in words) <= 1


@cache
def _patterns() -> _Patterns:
    book = phrasebook()
    hello, whom, sign_off = map(book.pattern, ("hello", "addressee", "sign_off"))
    name = r"(?P<name>[^\n,!:，！：。.?]{0,40})(?:[\n,!:，！：。.]|$)"
    telling = frozenset(w for code in LANGUAGES for kind in ("common", "no_names") for w in book.words(code, kind))
    return _Patterns(
        re.compile(rf"\s*¡?{hello}(?![a-z])(?: {whom}(?![a-z]))*{name}", re.I),
        re.compile(rf"(?:^|(?<=[.!?。！\n]))[ ¡]*(?:{sign_off}(?![a-z])[ ,.!，！。-]*\s*){{1,2}}", re.I),
        re.compile(
            rf"^(?:-- \r?\n(?P<below>[\s\S]*)|{book.pattern('footer')}[^\n,.]{{0,30}}\.?)\Z", re.I | re.MULTILINE
        ),
        telling,
        telling | {word for word in book.anywhere.words if len(word) > 3},
    )
