"""Checks sentences against their sources with a small model on this machine. It knows English only."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ticketplan.domain.knowledge import search_words
from ticketplan.nlp.local.entailment import Entailment
from ticketplan.text.sentences import sentences

SURE = 0.9
_PREMISES_TRIED = 4

# The model rejects greetings and apologies, which follow from nothing. A whole clause must be one of these.
_COURTESY = re.compile(
    r"(?:(?:hi|hello|dear|good (?:morning|afternoon|evening))(?: there)?"
    r"|(?:many )?(?:thanks|thank you)(?: (?:very|so) much)?"
    r"(?: for (?:your (?:message|question|patience|email)|(?:reaching out|writing|asking|contacting)(?: to)?(?: us)?"
    r"|getting in touch(?: with us)?))?"
    r"|(?:(?:i m|i am|we re|we are) )?(?:very |so )?(?:sorry|apologies|(?:i|we) apologi[sz]e)"
    r"(?: (?:to hear (?:that|this)|(?:for|about) (?:this|that|(?:the|any) (?:trouble|inconvenience|delay|confusion))))?"
    r"|(?:i |we )?hope (?:this|that) helps|have a (?:nice|good|great|lovely) day"
    r"|(?:please )?(?:let (?:us|me) know|feel free to (?:ask|reply|reach out)|just reply)"
    r"|if you (?:have|need) (?:any|anything)(?: (?:other|more|further|else))?(?: (?:questions|help|assistance))?"
    r"|(?:(?:best|kind|warm) )?(?:regards|wishes)|sincerely|(?:the |your )?(?:customer )?support(?: team)?|and"
    r")(?: |$)"
)
_NAME = re.compile(r"^((?i:hi|hello|dear))(?: [A-Z][a-z]*\.?){1,2}[,!]")


def is_courtesy(sentence: str) -> bool:
    rest = " ".join(search_words(_NAME.sub(r"\1,", sentence)))
    while match := _COURTESY.match(rest):
        rest = rest[match.end() :]
    return not rest


def entailed(model: Entailment, sentence: str, sources: Sequence[str]) -> bool:
    if any(letter.isalpha() and not letter.isascii() for letter in sentence):
        return False
    # It works sentence against sentence, so the few that share most words with the claim are tried.
    cut = [sentences(source) for source in sources]
    premises = [premise for parts in cut for premise in (*parts, *map(" ".join, pairwise(parts)))]
    stems = _stems(sentence)
    premises.sort(key=lambda premise: (-len(stems & _stems(premise)), len(premise)))
    return any(model.follows(sentence, premise) >= SURE for premise in premises[:_PREMISES_TRIED])


def _stems(text: str) -> set[str]:
    return {word[:5] for word in search_words(text) if len(word) > 3 or word.isdigit()}
