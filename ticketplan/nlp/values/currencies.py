"""The currency that is named before or after a number."""

import re
from functools import cache

from babel import Locale
from babel.core import get_global

from ticketplan.nlp.values.plain_text import PlainText
from ticketplan.nlp.values.words import fold

Named = tuple[int, tuple[str, ...]]
"""How many characters the name takes, and the currencies that it may mean."""

# What people say. The full names and the codes come from CLDR.
_EVERYDAY = {
    "USD": "$ us$ $us usd dollar dollars buck bucks dolar dolares 美金 刀",
    "EUR": "€ eur euro euros 欧",
    "GBP": "£ gbp pound pounds quid sterling pfund libra libras livres_sterling livre_sterling pounds_sterling 镑",
    "CNY": "cny rmb yuan yuans yuanes renminbi 元 块 块钱 元人民币",
    "CHF": "chf franken franc francs sfr",
    "JPY": "jpy yen yens yenes 円",
    "INR": "₹ inr rupee rupees rupien rupias roupies",
    "CAD": "c$ ca$ cad",
    "AUD": "a$ au$ aud",
    "NZD": "nz$",
    "HKD": "hk$ 港币",
    "TWD": "nt$ 台币",
    "SGD": "s$",
    "BRL": "r$ reais",
    "MXN": "mx$ mxn",
    "KRW": "₩",
    "PLN": "zł zloty",
    "RUB": "₽",
    "CNY JPY": "¥",
    "MXN ARS COP CLP": "peso pesos",
    "SEK NOK DKK": "kr kronen kronor kroner",
}
_LONGEST = 32
_LETTER = re.compile("[a-z]")


def after(plain: PlainText, at: int) -> Named | None:
    gap = re.match(r"(?:[,.]--?)?(?: de | d'|[ -])?", plain.text[at : at + 8]).end()  # type: ignore[union-attr]
    start = at + gap
    for end in range(min(start + _LONGEST, len(plain.text)), start, -1):
        if codes := _named(plain, start, end):
            return end - at, codes
    return None


def before(plain: PlainText, at: int) -> Named | None:
    end = at - (plain.before(at, 1) == " ")
    for start in range(max(end - 4, 0), end):
        # A name follows its number. Only a sign or a code, or a name in Chinese, comes first.
        if (codes := _named(plain, start, end)) and not re.fullmatch("[a-z]{4}|kr|[元块刀欧]", plain.text[start:end]):
            return at - start, codes
    return None


def _named(plain: PlainText, start: int, end: int) -> tuple[str, ...]:
    text, (names, codes) = plain.text, _names()
    name = text[start:end]
    if name not in names and name.upper() not in codes:
        return ()
    if any(edge > 0 and len(_LETTER.findall(text[edge - 1 : edge + 1])) == 2 for edge in (start, end)):
        return ()
    if name == "¥" and "zh" in plain.languages:
        return ("CNY",)
    if name in names:
        return names[name]
    # Many codes are words too: ALL, TRY, TOP.
    around = plain.words(max(start - 20, 0), min(end + 20, len(text)))
    is_shouted = around.isupper() and len(re.findall("[A-Z]", around)) > len(name)
    return (name.upper(),) if plain.words(start, end).isupper() and not is_shouted else ()


@cache
def _names() -> tuple[dict[str, tuple[str, ...]], frozenset[str]]:
    in_use = frozenset(
        code
        for used in get_global("territory_currencies").values()
        for code, _, end, tender in used
        if tender and not end
    )
    names: dict[str, tuple[str, ...]] = {}
    for locale in map(Locale, ("zh", "fr", "es", "de", "en")):
        for code in sorted(in_use & locale.currencies.keys()):
            for name in (locale.currencies[code], *locale._data["currency_names_plural"].get(code, {}).values()):
                # One short word is too often something else as well: "sol", "real", "lek".
                if locale.language == "zh" or re.search("[ -]", name):
                    names[fold(name)] = names[fold(name).replace("-", " ")] = (code,)
    for codes, everyday in _EVERYDAY.items():
        names |= dict.fromkeys((name.replace("_", " ") for name in everyday.split()), tuple(codes.split()))
    return names, in_use
