"""Mail addresses and phone numbers."""

import re
from collections.abc import Iterator

from ticketplan.domain.extraction import Found
from ticketplan.nlp.values.words import END, HAN, START, any_of, fold, region_of

_LETTER = rf"[^\W{HAN}]"
_EMAIL = re.compile(
    rf"(?<!{_LETTER})(?<![.+%-]){_LETTER}(?:{_LETTER}|[.+%'-]){{0,63}}[@＠](?:(?:{_LETTER}|-){{1,63}}\.){{1,8}}{_LETTER}{{2,63}}"
)
PHONE = re.compile(
    rf"(?<![a-z0-9#+/-])(?<![0-9][., ])\(?\+?[0-9](?:[ ./-]?[()]?[ -]?[0-9]){{6,16}}{END}(?![ .,-]?[0-9])"
)
_CALLING = any_of(
    "phone telephone tel mobile cell call ring reach whatsapp fax telefon handy ruf anruf erreich telefono movil "
    "celular llam portable appel rappel joindre joignable"
)
_CALLED = re.compile(rf"(?:{START}{_CALLING}|电话|手机|致电|联系)[^0-9\n]{{0,30}}\Z")
_OTHER = any_of(
    "order invoice account customer tracking reference ref card iban id bestell rechnung kunden konto auftrag sendung "
    "pedido factura cuenta commande facture compte"
)
_NAMES_ANOTHER = re.compile(
    rf"(?:{START}{_OTHER}[a-z]*(?: (?:number|no|nr|is|ist|lautet|numero|es|est)){{0,2}}|单号?[是为]?)\W*\Z"
)
_DATE_OR_AMOUNT = re.compile(
    r"(?:\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-]\d{4})(?: .*)?|[1-9]\d{0,2}(?:\.\d{3})+|\d+\.\d\d"
)
_FEWEST_UNANNOUNCED = 9


def emails(text: str) -> Iterator[Found]:
    from email_validator import EmailNotValidError, validate_email

    for match in _EMAIL.finditer(text):
        try:
            address = validate_email(match[0].replace("＠", "@"), check_deliverability=False, test_environment=True)
        except EmailNotValidError:
            continue
        yield Found(start=match.start(), end=match.end(), values=(address.normalized,))


def phones(text: str, language: str | None) -> Iterator[Found]:
    """In E.164 where the number or the language names the country, and otherwise as its digits."""
    folded = fold(text)
    for match in PHONE.finditer(folded):
        before, digits = folded[max(match.start() - 50, 0) : match.start()], re.sub(r"[^0-9+]", "", match[0])
        if _DATE_OR_AMOUNT.fullmatch(match[0]) or (_NAMES_ANOTHER.search(before) and digits[0] != "+"):
            continue
        is_alone = len(text) < 40 and folded.strip(" \n.。") == match[0]
        looks_like_one = len(digits) >= _FEWEST_UNANNOUNCED and (digits[0] == "0" or not match[0].isdigit())
        is_chinese = re.fullmatch(r"1[3-9]\d{9}", digits) and re.search(
            f"[{HAN}]", before + folded[match.end() : match.end() + 20]
        )
        if not (digits[0] == "+" or is_alone or looks_like_one or is_chinese or _CALLED.search(before)):
            continue
        number = _international(re.sub("^00", "+", digits), "CN" if is_chinese else region_of(language))
        if number or (digits[0] != "+" and len(digits) <= 13):
            yield Found(start=match.start(), end=match.end(), values=(number or digits,))


def _international(digits: str, region: str | None) -> str | None:
    import phonenumbers

    try:
        number = phonenumbers.parse(digits, region)
    except phonenumbers.NumberParseException:
        return None
    if phonenumbers.is_possible_number_with_reason(number) != phonenumbers.ValidationResult.IS_POSSIBLE:
        return None
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
