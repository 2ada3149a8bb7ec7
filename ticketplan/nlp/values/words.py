"""Letters without their case and accents, and the small words by which a language is known."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

HAN = "\u3400-\u9fff"
# In place of \b, since Chinese sets no space before a digit or a Latin letter.
START, END = "(?<![a-z0-9])", "(?![a-z0-9º])"

_LOOK_ALIKES = {"’": "'", "‘": "'", "´": "'", "–": "-", "‑": "-", "−": "-", "º": "º", "。": "。", "〇": "零"}
_LOOK_ALIKES |= dict(zip("號週禮個後這兩萬億塊幣圓歐鎊錢對", "号周礼个后这两万亿块币元欧镑钱对", strict=True))

SMALL_WORDS = {
    "en": "the a an i i'm i'd it it's its is was were are be am my me you your we our he she they this that to of in "
    "on at for from by with and or but not no yes ok please thanks thank if so about around only just would will can "
    "could should do did does have has had what when how why then instead actually maybe sorry back until again too",
    "de": "der die das den dem des ein eine einen einem ich es ist war waren sind bin mein meine meinen mir mich sie "
    "ihr wir uns zu zum von vom in im am an auf fur mit und oder aber nicht nein ja ok bitte danke wenn so etwa nur "
    "um bis ab seit wird kann habe hat haben was wann wie dann doch sondern zuruck wieder ungefahr mochte uber",
    "es": "el la los las un una yo es son era eran fue fueron mi mis me usted su se lo que a al de del en por para con "
    "y o pero no si vale gracias favor unos unas solo hasta desde quiero puedo tengo he ha cuando como mejor hola",
    "fr": "le la les un une je j'ai il c'est c'etait est sont etait mon ma mes me moi vous votre nous ce que a au de "
    "du des en pour par avec et ou mais ne pas non oui ok merci s'il plait si environ seulement depuis veux voudrais "
    "suis quand plutot bonjour dans sur",
}
_VOCABULARY = {language: frozenset(words.split()) for language, words in SMALL_WORDS.items()}
ANY_SMALL_WORD = frozenset[str]().union(*_VOCABULARY.values())
WORD = re.compile(r"[a-zß]+(?:'[a-z]+)?")


def fold(text: str) -> str:
    """In lower case, with no accents and no full-width forms. Every character keeps its place."""
    return text.lower() if text.isascii() else "".join(map(_fold, text))


@lru_cache(maxsize=8192)
def _fold(character: str) -> str:
    if character in _LOOK_ALIKES:
        return _LOOK_ALIKES[character]
    # "m²" and "½" hold no number, and Hangul would fall apart.
    if unicodedata.category(character) in ("No", "Lo"):
        return character
    return unicodedata.normalize("NFKD", character.lower())[0]


def likely_languages(folded: str, stated: str | None) -> frozenset[str]:
    """Those that the text may be in. With no sign of any, all that are written in Latin letters."""
    if re.search(f"[{HAN}]", folded):
        return frozenset({"zh"})
    words = Counter(WORD.findall(folded))
    votes = {language: sum(words[word] for word in known) for language, known in _VOCABULARY.items()}
    best = frozenset(language for language, count in votes.items() if count == max(votes.values()))
    language = (stated or "")[:2].lower()
    return frozenset({language}) if language in best or (language and not any(votes.values())) else best


def any_of(words: str) -> str:
    """A pattern for any of the words. In one of them, `_` stands for a space or a hyphen."""
    return "(?:" + "|".join(sorted(words.split(), key=len, reverse=True)).replace("_", "[ -]") + ")"


def region_of(language: str | None) -> str | None:
    region = re.search(r"[-_]([A-Za-z]{2})$", language or "")
    return region[1].upper() if region else None
