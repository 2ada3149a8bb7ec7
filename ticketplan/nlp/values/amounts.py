"""Amounts of money and plain numbers. An order's number, a phone number, a date and a time of day are neither."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from babel.numbers import get_currency_precision
from pydantic import JsonValue

from ticketplan.domain.extraction import Found
from ticketplan.nlp.values import currencies
from ticketplan.nlp.values.contacts import PHONE
from ticketplan.nlp.values.dates.search import date_spans
from ticketplan.nlp.values.dates.words import MONTHS
from ticketplan.nlp.values.plain_text import ARTICLES, SCALES, PlainText
from ticketplan.nlp.values.words import ANY_SMALL_WORD, END, HAN, START, WORD, any_of

_NUMBER = re.compile(
    r"(?<![0-9])(?<![0-9][.,])(?:(?P<digits>(?>[0-9]{1,3}(?:[ '][0-9]{3}(?![0-9])){1,4}(?:[.,][0-9]+)?"
    r"|[0-9]+(?:[.,][0-9]+)*|(?<![^ $€£])\.[0-9]{1,2}(?![0-9])))"
    rf"|{START}{any_of(ARTICLES)}(?![a-z'])(?! [0-9]))(?: ?(?P<scale>{any_of(' '.join(SCALES))}){END})?"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,' ])\d{3})(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}")
_DECIMAL_SIGN = {"en": ".", "zh": ".", "de": ",", "fr": ",", "es": ","}
_MOST_DIGITS = 15

_CENT = any_of("cent cents centime centimes centimo centimos centavo centavos pence p ct")
_CENTS = re.compile(
    rf"(?P<joint> (?:and|und|con|y|et))? (?P<cents>[0-9]{{1,2}})(?![.,:/]?[0-9])(?P<unit> ?{_CENT})?{END}"
    rf"|(?P<tenths>[0-9])(?:[毛角](?:(?P<hundredths>[0-9])分?)?|(?![0-9{HAN}]))"
    r"|(?<=€)(?P<close>[0-9]{2})(?![0-9])"
)
_ONLY_CENTS = re.compile(rf" ?{_CENT}{END}(?!\.? ?m\b)|(?P<tenths>[毛角])钱?")
_CLOCK = re.compile(
    rf"{START}(?:\d\d?(?::\d\d){{1,2}}|\d\d? (?:past|to) \d\d?(?= ?[ap]\.?m\b)|(?:\d\d?|half|quarter) past \d\d?|"
    rf"\d\d?(?:[ .]\d\d)? ?(?:[ap]\.?m\b|o'?clock|uhr|h(?:\d\d)?\b|in the (?:morning|afternoon|evening)"
    r"|点(?:\d\d?分?)?)|"
    rf"(?:at|a las?) (?:(?:\d\d?|quarter) (?:past|to) )?[012]?\d(?: \d\d)?(?![.,]?\d)){END}"
)
_LABELS = any_of(
    "order orders invoice ticket account card reference ref id code pin zip postcode tracking ending ending_in room "
    "flight version model error [a-z]*nummer bestellung auftrag rechnung konto plz pedido orden factura cuenta codigo "
    "tarjeta commande facture compte carte"
)
_LABELLED = re.compile(
    rf"(?:{START}{_LABELS}(?: (?:number|numero|no|nr|id)\.?(?: (?:is|was|es|est))?| ist| lautet)?"
    rf"|#|{START}(?:nr\.?|n[º°])"
    r"|(?:订单|单号|编号|卡号|账号|尾号)号?[是为]?|第)[ :#]*\Z"
)
_VERB_ORDER = re.compile(r"\b(?:to|i|we|please|you) order \Z")
_JOINED_BEFORE = re.compile(r"(?:[a-z_@/=]|[a-z][-.]|[0-9]:|[0-9]{3}-)\Z")
_JOINED_AFTER = re.compile(r"(?!x\b)[a-zº_@]|[/:][0-9]|-[a-z]|-[0-9]{3}")
_MONEY_STEMS = any_of(
    "pay paid refund charg cost transfer send sent withdr deposit owe spen amount price total fee balance limit credit "
    "bill worth sum loan borrow zahl bezahl erstatt uberweis kost betrag preis abgebucht gebuhr pag reembols cobr "
    "transfer cuest importe monto precio envi devol devuelv pai rembours vir cout montant prix debit prelev"
)
_ABOUT_MONEY = re.compile(rf"{START}{_MONEY_STEMS}|退|付|转|金额|价|费|扣|花了|收了")
_LINKS = any_of(
    "or and to but no not sorry wait i mean meant make it was actually rather maybe oder und bis sondern nein nicht "
    "doch o y a sino perdon mejor ou et mais non pas plutot pardon instead of statt"
)
_LINK = re.compile(rf"(?:[ ,.;!/~-]|{_LINKS}{END}|或者?|到|至|和|还是|而?是|不对){{1,14}}")
_AFTER_AN_AMOUNT = (ANY_SMALL_WORD | {"", "each", "per", "twice"}) - {"of"}
_CHINESE_COUNTERS = "个件台份张只双本瓶盒箱包位人次套条部把辆间名天周月年岁晚袋杯支"
_ONE_PERSON = re.compile(
    r"(?:one|a single|eine[nr]?|una?|une)(?: (?:single|einzige|sol[ao]|seule?))? "
    + any_of("person adult guest place seat ticket spot night platz nacht persona plaza entrada noche personne nuit")
    + END
)
_ALONE = re.compile(
    rf"{START}(?:(?:just|only) (?:for )?(?:me|myself)|nur (?:ich|fur mich)|solo (?:yo|para mi)"
    r"|(?:juste|seulement) (?:pour )?moi)(?= *(?:[,.!]|\Z))"
)
_COUNTS_ONE = re.compile(r"(?:\A|\b(?:just|only|want|need|take|send|return|it|nur|solo|juste|seulement|not) )\Z")


@dataclass(frozen=True)
class _Number:
    start: int
    end: int
    values: tuple[Decimal, ...]
    currencies: tuple[str, ...] = ()
    is_money: bool = False


def money(plain: PlainText, today: date) -> Iterator[Found]:
    numbers = list(_numbers(plain, today))
    is_any_named = any(one.is_money for one in numbers)
    is_bare_answer = len(plain.text) < 80 and _says_nothing_else(plain)
    for index, one in enumerate(numbers):
        bare = False
        if not one.is_money:
            if not _may_be_money(plain, one):
                continue
            # In "20 or 30 euros", both are euros.
            linked = [other for other in numbers[max(index - 1, 0) : index + 2] if _are_linked(plain, one, other)]
            if linked:
                one = replace(one, currencies=linked[0].currencies)
            elif is_any_named or ((bare := not _is_about_money(plain, one)) and not is_bare_answer):
                continue
        codes: tuple[str | None, ...] = one.currencies or (None,)
        found = plain.found(one.start, one.end, (_money(value, code) for value in one.values for code in codes))
        yield found.model_copy(update={"bare": bare})


def numbers(plain: PlainText, today: date) -> Iterator[Found]:
    counts = [one for one in _numbers(plain, today) if not one.is_money]
    for one in counts or [_Number(*alone.span(), (Decimal(1),)) for alone in _ALONE.finditer(plain.text)]:
        yield plain.found(one.start, one.end, (int(v) if v == int(v) else float(v) for v in one.values))


def _money(value: Decimal, currency: str | None) -> JsonValue:
    places = max(get_currency_precision(currency) if currency else 2, -int(value.normalize().as_tuple().exponent))
    amount: dict[str, JsonValue] = {"value": f"{value:.{places}f}"}
    return amount | {"currency": currency} if currency else amount


def _numbers(plain: PlainText, today: date) -> Iterator[_Number]:
    text, done = plain.text, 0
    taken = bytearray(len(text))
    phones = [one.span() for one in PHONE.finditer(text) if not _GROUPED.fullmatch(one[0]) and _is_phone(one[0])]
    for start, end in (*date_spans(plain, today), *phones, *(one.span() for one in _CLOCK.finditer(text))):
        taken[start:end] = b"\1" * (end - start)
    for match in _NUMBER.finditer(text):
        start, end = match.span()
        if start < done or len(match[0]) > 2 * _MOST_DIGITS:
            continue
        languages = frozenset({"en"}) if plain.before(start, 1) in ("$", "£") else plain.languages
        values = _values(match["digits"], languages) if match["digits"] else (Decimal(1),)
        values = tuple(value * SCALES.get(match["scale"], 1) for value in values if value < 10**_MOST_DIGITS)
        if not values:
            continue
        number = _Number(start, end, values)
        is_counted = bool(match["digits"] or match["scale"])
        priced = _with_currency(plain, number, done)
        if priced and (is_counted or _is_one_of_it(plain, number, priced)) and not _is_code(plain, priced):
            done = priced.end
            yield priced
        elif not taken[start] and (_stands_free(plain, number) if is_counted else _counts_one(plain, match)):
            is_negative = re.search(r"(?:\A|[ (:])-\Z", plain.before(start, 2)) and text[start].isdigit()
            yield _Number(start - 1, end, tuple(-value for value in values)) if is_negative else number


def _is_one_of_it(plain: PlainText, article: _Number, priced: _Number) -> bool:
    """As in "a euro", and not in "a euro account"."""
    return plain.text[article.end : article.end + 1] == " " and _next_word(plain, priced.end) in ("", *ANY_SMALL_WORD)


def _is_phone(words: str) -> bool:
    return not re.fullmatch(r"[1-9]\d{0,7}(?:\.\d\d)?|\d{1,4}-\d{1,4}", words)


def _values(digits: str, languages: frozenset[str]) -> tuple[Decimal, ...]:
    """None for "1.2.3", and two for "1,234" unless the language says which sign is the decimal one."""
    readings = {}
    for sign in ".,":
        whole, _, fraction = digits.partition(sign)
        if (not fraction or fraction.isdigit()) and (not whole or whole.isdigit() or _GROUPED.fullmatch(whole)):
            readings[sign] = Decimal(f"0{re.sub('[^0-9]', '', whole)}.{fraction}")
    # English does not group with spaces, so "2 100 dollar vouchers" may be two of them.
    if re.search(" [1-9][0-9.,]*$", digits) and languages == {"en"} and readings:
        return (max(readings.values()), *_values(digits.rpartition(" ")[2], languages))
    if len(set(readings.values())) < 2:
        return tuple(set(readings.values()))
    signs = {_DECIMAL_SIGN.get(language) for language in languages}
    # Three decimals are rare, so a sign that the language would take for one may well be a foreigner's grouping.
    grouping = "," if "," in digits else "."
    if grouping not in signs and None not in signs:
        return (max(readings.values()),)
    return tuple(sorted(readings.values(), reverse=True))


def _with_currency(plain: PlainText, number: _Number, done: int) -> _Number | None:
    first, last = currencies.before(plain, number.start), currencies.after(plain, number.end)
    if first and number.start - first[0] < done:
        first = None
    # In "2 $30 vouchers", the sign is the next number's.
    if last and re.fullmatch(r" [$£¥€][0-9]", plain.text[number.end : number.end + last[0] + 1]):
        last = None
    named = last or first
    if named is None:
        if cents := _ONLY_CENTS.match(plain.text, number.end):
            values = tuple(value / (10 if cents["tenths"] else 100) for value in number.values)
            currency = ("CNY",) if cents["tenths"] else ("GBP",) if "p" in cents[0] else ()
            return _Number(number.start, cents.end(), values, currency, is_money=True)
        return None
    start, end, values = number.start - (first[0] if first else 0), number.end + (last[0] if last else 0), number.values
    if last and (cents := _CENTS.match(plain.text, end)) and not currencies.after(plain, cents.end()):
        is_last = _next_word(plain, cents.end()) in _AFTER_AN_AMOUNT and cents["joint"] in (None, " con")
        if not cents["cents"] or cents["unit"] or (is_last and len(cents["cents"]) == 2):
            part = cents["cents"] or cents["close"] or cents["tenths"] + (cents["hundredths"] or "0")
            end, values = cents.end(), tuple(value + Decimal(part) / 100 for value in values)
    if re.search(r"(?:\A|[ (:])-\Z", plain.before(start, 2)) and (start > 1 or "\n" not in plain.text):
        start, values = start - 1, tuple(-value for value in values)
    return _Number(start, end, values, named[1], is_money=True)


def _is_code(plain: PlainText, number: _Number) -> bool:
    """Or the Chinese for "together", which is written like "one yuan"."""
    is_together = plain.words(number.start, number.end) == "一块" and _next_word(plain, number.end) not in ("", "的")
    return is_together or bool(re.search(r"[a-z]-?\Z", plain.before(number.start, 2)))


def _stands_free(plain: PlainText, number: _Number) -> bool:
    before, digits = plain.before(number.start), plain.text[number.start : number.end]
    if _JOINED_BEFORE.search(before) and not re.search(r"\bx\Z", before):
        return False
    if _JOINED_AFTER.match(plain.text, number.end) or re.match(r"0[0-9]", digits):
        return False
    if re.fullmatch(r"(?:19|20)\d\d", digits) and "".join(before.split()[-1:]) in MONTHS:
        return False
    if _LABELLED.search(before) and not _VERB_ORDER.search(before):
        return False
    if "zh" in plain.languages and plain.is_spelled(number.start, number.end):
        # 一下 and 十分 are words, and count nothing.
        following = plain.text[number.end : number.end + 1]
        is_in_word = len(plain.words(number.start, number.end)) == 1 and re.search(f"[{HAN}]", before[-1:] + following)
        return not is_in_word or (following != "" and following in _CHINESE_COUNTERS)
    return True


def _counts_one(plain: PlainText, match: re.Match[str]) -> bool:
    """In "just one" it does, and in "the other one" it does not."""
    if _ONE_PERSON.match(plain.text, match.start()):
        return True
    if match[0] in ("a", "an") or not _COUNTS_ONE.search(plain.before(match.start())):
        return False
    following = _next_word(plain, match.end())
    if following in ("moment", "sec", "second", "minute", "more"):  # "one moment", "one more thing"
        return following == "more" and not plain.text.startswith((" more thing", " more question"), match.end())
    return match[0] in ("one", "uno") or following in ("", "bitte", "por", "seul", "seule")


def _next_word(plain: PlainText, at: int) -> str:
    word = re.match(rf" ?({WORD.pattern}|[%{HAN}])", plain.text[at : at + 30])
    return word[1] if word else ""


def _may_be_money(plain: PlainText, number: _Number) -> bool:
    """Not if it counts something else, as in "3 days"."""
    word = _next_word(plain, number.end)
    is_free = word in _AFTER_AN_AMOUNT or word in "吧给到的了啊或和还至" or _ABOUT_MONEY.match(word)
    # "2 payments" counts them, and "an 800 transfer" is an amount.
    following = WORD.findall(re.split("[,.;!?]", plain.text[number.end : number.end + 30])[0])[:2]
    is_count = word not in ANY_SMALL_WORD and any(one.endswith("s") and one not in ANY_SMALL_WORD for one in following)
    return bool(is_free) and not is_count and any(map(str.isdigit, plain.text[number.start : number.end]))


def _are_linked(plain: PlainText, bare: _Number, other: _Number) -> bool:
    gap = (bare.end, other.start) if bare.start < other.start else (other.end, bare.start)
    return other.is_money and _LINK.fullmatch(plain.text, *gap) is not None


def _is_about_money(plain: PlainText, number: _Number) -> bool:
    digits = plain.text[number.start : number.end]
    if re.fullmatch(r"[0-9]{5,}|(?:19|20)[0-9]{2}", digits) and not plain.is_spelled(number.start, number.end):
        return False  # As likely an order or a year.
    if len(digits) == 1:
        return False  # As likely a count, as in "please send 3".
    clause = re.split(r"[.;!?\n。]", plain.before(number.start, 8 if "zh" in plain.languages else 30))[-1]
    around = f"{clause} {_next_word(plain, number.end)}"
    return bool(_ABOUT_MONEY.search(around) or re.search(r"[.,][0-9]{2}\Z", digits))


def _says_nothing_else(plain: PlainText) -> bool:
    words = (word for word in WORD.findall(plain.text) if word not in ANY_SMALL_WORD and word not in SCALES)
    return all(re.fullmatch(_LINKS, word) for word in words) and len(re.findall(f"[{HAN}]", plain.text)) <= 3
