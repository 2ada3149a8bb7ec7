"""Whether the customer denies a mention: "it is not AB-1" does, and "AB-1 has not arrived" does not."""

import re
from collections.abc import Iterable

from ticketplan.domain.extraction import Found
from ticketplan.nlp.values.words import END, START, any_of, fold

_REACH = 80

# What may stand between the denial and the mention. A verb may not, since it is then the verb that is denied.
_NOUNS = (
    "order orders number no\\.? nr\\.? id invoice parcel item one amount date address email phone bestellung nummer "
    "bestellnummer auftrag rechnung betrag adresse pedido pedidos numero orden factura dia importe correo commande "
    "facture colis montant n[º°]"
)
_SMALL = (
    "the my that this on for about to from at of der die das den dem meine meiner am um fur vom zum an von el la los "
    "mi del de al para le les ma mon du pour au"
)
_BETWEEN = rf"(?:[ :#\"'(*]+{any_of(f'{_SMALL} {_NOUNS}')}{END}){{0,5}}[ :#\"'(*]*"
_UNWANTED = "mean meant want need refund cancel return use send_it send change touch say"
_DENIALS = [
    # English. After an auxiliary, "order" is a verb, which is as good a denial: "I did not order AB-1" is not.
    r"(?<!why )(?<!if )(?<!did )(?<!have )not",
    r"(?:is|was|are|were|ai)n'?t(?: it)?|can'?t(?: do| make(?: it)?)?|cannot(?: do| make(?: it)?)?",
    rf"(?:not|n'?t|never) (?:want (?:you )?to )?{any_of(_UNWANTED)}(?: a refund)?|(?:not|n'?t) (?:talking|asking)",
    r"(?:do|did)n'?t (?:think it(?:'s| is| was)|mean|want|need|refund|cancel|return|use|change)",
    any_of(
        "instead_of rather_than other_than except apart_from all_but anything_but any_day_but neither ignore "
        "disregard forget never_mind"
    ),
    r"(?<!noch )(?<!warum )nicht|keine?n?|(?:an)?statt|anstelle|au(?:ss|ß)er|weder|vergessen sie",
    r"no (?:es|era|fue|son|eran|sera|se trata|me refiero|quiero|quise decir|puedo|reembols\w+|cancel\w+)",
    r"(?:,|\by|\bpero|\bque) no|no(?= (?:el|la|los|para)\b)|en (?:vez|lugar)|excepto|salvo|ni",
    r"(?<!ai )(?<!avons )(?<!pourquoi )(?<!toujours )pas|au lieu|plutot que|a la place|sauf",
]
_CHINESE = (
    "(?:(?<!是)不是|并非|而非|不要|不用|不想要|除了|不在|别(?=退|取消|用))"
    "(?:退款?|取消|用|在|那个|这个|订单|单号|编号|号码?|[ :#]){0,5}"
)
_BEFORE = re.compile(rf"(?:(?:{START}|(?=n'?t |,))(?:{'|'.join(_DENIALS)}){_BETWEEN}|{_CHINESE})\Z")

_STOP = r"(?= *(?:[,.;!\n。]|- |\Z|(?:but|for me|sondern|sino|mais)\b))"
_AFTER = re.compile(
    r"[\"')*]* ?(?:"
    rf"(?:is|was)(?: not|n'?t) (?:(?:the (?:right|correct)|the|my) (?:one|order|number|amount|date|day)(?: i mean\w*)?"
    rf"|it|right|correct|mine|possible|good){_STOP}"
    rf"|(?:is|was) (?:wrong|incorrect|no good|a typo|a mistake|the wrong (?:one|order|number|amount|date|day)){_STOP}"
    r"|(?:does not|doesn'?t|won'?t|will not) (?:suit|work for me)|i (?:can'?t|cannot)" + _STOP +
    rf"|(?:(?:ist|war) (?:es nicht|falsch|nicht richtig|die falsche(?: \w+)?)|stimmt nicht|nicht|kann ich nicht){_STOP}"
    rf"|(?:no(?: es| era| puedo)?|no es (?:el|la) correct[oa]"
    rf"|(?:es|era) (?:incorrect[oa]|un error)|no me va bien){_STOP}"
    rf"|(?:n'est pas (?:le bon|la bonne|correcte?|possible)"
    rf"|(?:est|etait) (?:faux|une erreur)|ne me convient pas){_STOP}"
    r"|(?:不对|不行|不方便|不可以|是错的|[写说打]错了|错了|不是(?=[,。!]|\Z))"
    r")"
)  # fmt: skip
# Said of a thing, these are complaints. Said of a day, they deny it.
_AFTER_A_DAY = re.compile(
    r" (?:(?:does not|doesn'?t|won'?t|will not) work|(?:geht|passt)(?: es| mir)?(?: leider)? nicht)"
)
_ALSO = re.compile(rf" ?(?:,? ?{any_of('or nor oder noch ni o ou')}{_BETWEEN}|或者?|、|/) ?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def with_denials(text: str, mentions: Iterable[Found]) -> list[Found]:
    """The mentions, which come in the order of the text, with those marked that are denied."""
    marked: list[Found] = []
    for found in mentions:
        before, after = (
            fold(text[max(found.start - _REACH, 0) : found.start]),
            fold(text[found.end : found.end + _REACH]),
        )
        last = marked[-1] if marked else None
        denied = (
            _BEFORE.search(re.sub(r"\s+", " ", before))
            or _AFTER.match(after)
            or (_DAY.fullmatch(str(found.values[0])) and _AFTER_A_DAY.match(after))
            or (last and last.denied and _ALSO.fullmatch(fold(text[last.end : found.start])))
        )
        marked.append(found.model_copy(update={"denied": True}) if denied else found)
    return marked
