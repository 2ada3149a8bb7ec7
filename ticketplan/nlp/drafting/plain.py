"""Makes a model's reply fit to send as plain text, or says why it is not."""

import re
import unicodedata
from collections import Counter

from ticketplan.domain.sanitiser import clean_text
from ticketplan.nlp.chat.prompts import Invalid

# What is merely decoration is taken off.
_TIDYING = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r" ?\[\d\d?(?:, ?\d\d?)*\](?!\()", ""),
        (r"!?\[([^\]\n]*)\]\(([^)\s]+)\)", r"\1 (\2)"),
        (r"(\*\*|__|`+)(?=\S)(.+?)\1", r"\2"),
        (r"^#{1,6} +", ""),
        (r"^( *)\* ", r"\1- "),
        (r"\n{3,}", "\n\n"),
    )
]
_MARKUP = re.compile(r"^ *\|?[ :]*-{3,}[ :]*\||^ *```|</?[a-zA-Z][a-zA-Z0-9]*(?: [^<>]*)?/?>", re.MULTILINE)
_BLANK = re.compile(r"\[[^\]\n]{1,40}\]|\{\{")
# Japanese mixes three scripts.
_SCRIPTS = {"HIRAGANA": "CJK", "KATAKANA": "CJK", "KATAKANA-HIRAGANA": "CJK"}


def as_plain_text(reply: str, customer: str) -> str:
    """Raises Invalid."""
    # Characters that show as nothing could split a number or a link, and so get it past the check.
    text = "".join(
        c for c in clean_text(reply) if c in "\n\t\u200c\u200d" or unicodedata.category(c) not in ("Cf", "Cc")
    )
    if _MARKUP.search(text):
        raise Invalid("the model's reply was not plain text: it held a table, code or HTML")
    for pattern, replacement in _TIDYING:
        text = pattern.sub(replacement, text)
    if not text.strip():
        raise Invalid("the model's reply was empty")
    if _BLANK.search(text):
        raise Invalid("the model's reply held a blank in brackets to fill in")
    theirs = _scripts(customer)
    if theirs and (ours := _scripts(text)) and ours[0] not in theirs:
        raise Invalid("the model's reply was not in the customer's language")
    return text.strip()


def _scripts(text: str) -> list[str]:
    """Those that make up a good part of it, the commonest first. A Chinese character says as much as three letters."""
    weights: Counter[str] = Counter()
    for letter in filter(str.isalpha, re.sub(r"https?://[!-~]+", "", unicodedata.normalize("NFKC", text))):
        script = unicodedata.name(letter, "?").split()[0]
        script = _SCRIPTS.get(script, script)
        weights[script] += 3 if script in ("CJK", "HANGUL") else 1
    return [script for script, weight in weights.most_common() if weight >= weights.total() / 3]
