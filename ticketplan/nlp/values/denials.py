"""Whether the customer denies a mention: "it is not AB-1" does, and "AB-1 has not arrived" does not.

A negation counts only if it is the mention that is negated, or an action on it that the customer forbids.
"""

import re
from collections.abc import Iterable
from functools import cache

from ticketplan.domain.extraction import Found
from ticketplan.nlp.values.words import END, START, any_of, fold

_REACH = 60
_SPACES = re.compile(r"\s{2,}|[^\S ]")

# What may stand between the negation and the mention. A verb may not, since it is then the verb that is negated.
_FILLER = any_of(
    "order orders number no\\.? nr\\.? id invoice parcel item one amount date address email phone bestellung nummer "
    "bestellnummer auftrag rechnung betrag adresse pedido pedidos numero orden factura dia importe correo commande "
    "facture colis montant n[º°] the my that this on for about to from at of der die das den dem meine meiner am um "
    "fur vom zum an von el la los mi del de al para le les ma mon du pour au"
)
_BETWEEN = rf"(?:[ :#\"'(*]+{_FILLER}{END}){{0,5}}[ :#\"'(*]*"
_CLAUSE = rf"(?:\A|[,.;:!?(-] ?|{START}(?:and|but|please|so|sorry|und|aber|bitte|y|pero|et|mais|non) )"
_ACT = any_of("refund cancel return use send change touch")
_NOT = r"(?: not|n'?t)"
_WHICH = r"(?:one|order|number|amount|date|day|address)"


def _not_after(words: str) -> str:
    return "".join(rf"(?<!\b{word} )" for word in words.split())


_BEFORE = [
    _not_after("why if or do does did have has had am i'm") + rf"(?<!why is )(?<!why was ){START}not",
    _not_after("why") + r"(?<=[a-z0-9] )(?:(?:is|was|are|were|ai)n'?t|was never|can'?t be|cannot be)",
    rf"{_NOT} (?:mean|meant|talking|asking|(?:think|sure)(?: that| if)? it(?:'s| is| was))",
    rf"(?:{_CLAUSE}do{_NOT} {_ACT}|{_NOT} want (?:(?:you )?to {_ACT}|a refund))",
    START + any_of("instead_of rather_than other_than except apart_from all_but any(?:thing|_day)_but neither"),
    _CLAUSE + any_of("ignore disregard forget never_mind wrong_(?:number|order) vergessen_sie"),
    _not_after("noch warum finde bekomme erhalte sehe habe") + rf"{START}nicht",
    START + any_of("(?:an)?statt anstelle au(?:ss|ß)er weder"),
    START + r"no (?:es|era|fue|son|eran|sera|se trata|me refiero|quise decir|reembols[ea]\w*|cancel[ea]\w*)",
    rf"(?:,|\by|\bpero|\bque) no|{START}(?:no(?= (?:el|la|los|para)\b)|en (?:vez|lugar)|excepto|salvo|ni)",
    rf"(?:{_CLAUSE}|[0-9] |\b(?:est|etait|sont|s'agit|parle|parlais|remboursez|annulez) )pas",
    START + any_of("au_lieu plutot_que a_la_place sauf"),
]
_BEFORE_IN_CHINESE = (
    "(?:(?<!是)不是|并非|而非|除了|(?:不要|不用|别)(?:退款?|取消|用))(?:在|那个|这个|订单|单号|编号|号码?|[ :#]){0,5}"
)
_STOP = r"(?= *(?:[,.;!\n。]|- |\Z|(?:but|for me|sondern|sino|mais)\b))"
_AFTER = [
    rf"(?:is|was){_NOT} (?:(?:it|mine){_STOP}|(?:the (?:right|correct)|the|my) {_WHICH}(?:{_STOP}| (?:that )?i\b))",
    rf"(?:is|was) (?:a typo|a mistake|the wrong (?:number|amount|date|day|address)){_STOP}",
    rf"should{_NOT} be (?:refunded|cancell?ed|returned|changed)",
    rf"(?:ist|war) (?:es nicht|nicht d(?:ie|er|as) richtige|die falsche nummer|ein tippfehler){_STOP}",
    r"(?:bitte )?nicht (?:erstatten|stornieren)",
    rf"(?:no es(?: (?:el|la) correct[oa])?|no era|(?:es|era|fue) un error){_STOP}",
    rf"(?:n'est pas (?:le bon|la bonne)|(?:est|etait) une erreur){_STOP}",
    r"不对|是错的|[写说打]错了|不[用要]退|不是(?=[,。!]|\Z)",
]
# "My order AB-1 is wrong" is a complaint, so these count only where the clause begins with the mention.
_AFTER_ALONE = (
    rf"(?:(?:is|was)(?: wrong| incorrect| the wrong {_WHICH}|{_NOT} (?:right|correct))|(?:ist|war) falsch|stimmt nicht"
    rf"|nicht|no|(?:es|era) incorrect[oa]|(?:est|etait) faux|错了){_STOP}"
)
_ALONE = rf"(?:{_CLAUSE}|。|\bmeinte )(?:(?:the|die|el|le) )?(?:(?:number|nummer|numero) )?\Z"
# Said of a thing, these are complaints too. Said of a day, they rule it out.
_BEFORE_A_DAY = rf"(?:{START}(?:(?:can'?t|cannot)(?: do| make(?: it)?)?|no puedo|peux pas){_BETWEEN}|不要在?|不在)\Z"
_AFTER_A_DAY = (
    rf"(?:does|will|wo){_NOT} (?:work|suit)|is(?: no good|{_NOT} (?:good|possible))|i (?:can'?t|cannot){_STOP}"
    r"|(?:geht|passt|kann ich)(?: es| mir)?(?: leider)? nicht|no (?:puedo|me va|me viene)|ne me convient pas"
    r"|n'est pas possible|je ne peux pas|我?(?:不行|不方便|不可以|没空)"
)
_EARLIER_SENTENCES = re.compile(r".*(?<!no)(?<!nr)(?=[.!?;。])")
_ALSO = rf" ?(?:,? ?{any_of('or nor oder noch ni o ou')}{_BETWEEN}|或者?|、|/) ?"


def with_denials(text: str, mentions: Iterable[Found]) -> list[Found]:
    """The mentions, which come in the order of the text, with those marked that are denied."""
    marked: list[Found] = []
    for found in mentions:
        follows_a_denial = (
            marked and marked[-1].denied and re.fullmatch(_ALSO, fold(text[marked[-1].end : found.start]))
        )
        is_denied = follows_a_denial or _is_denied(text, found)
        marked.append(found.model_copy(update={"denied": True}) if is_denied else found)
    return marked


def _is_denied(text: str, found: Found) -> bool:
    before = _SPACES.sub(" ", fold(text[max(found.start - _REACH, 0) : found.start]).replace("\n\n", ". "))
    after = fold(text[found.end : found.end + _REACH]).lstrip("\"')* ")
    denial_before, denial_after = _patterns()
    # No denial reaches across the end of a sentence, and each place that is tried costs dozens of comparisons.
    earlier = _EARLIER_SENTENCES.match(before)
    if denial_after.match(after) or denial_before.search(before, earlier.end() if earlier else 0):
        return True
    if re.match(_AFTER_ALONE, after) and re.search(_ALONE, before):
        return True
    is_a_day = re.fullmatch(r"\d{4}-\d\d-\d\d", str(found.values[0]))
    return bool(is_a_day and (re.match(_AFTER_A_DAY, after) or re.search(_BEFORE_A_DAY, before)))


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    before = rf"(?:(?:{'|'.join(_BEFORE)}){_BETWEEN}|{_BEFORE_IN_CHINESE})\Z"
    return re.compile(before), re.compile("|".join(_AFTER))
