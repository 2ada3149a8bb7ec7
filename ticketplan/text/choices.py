"""Reads which of a list of options a customer's words choose. No model is asked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from ticketplan.text import choice_words as words
from ticketplan.text.labels import Option, Token, labels_of, stem
from ticketplan.text.mentions import Mentions, Phrase, count_of
from ticketplan.text.parts import parts_about
from ticketplan.text.times import months, weekdays

__all__ = ["Choice", "Option", "choose", "parts_about"]

_LONGEST_DESCRIPTION = 100  # words; each further phrase has all of them scored again


class Choice(NamedTuple):
    picked: tuple[int, ...] = ()  # surely chosen, in the order said
    between: tuple[int, ...] = ()  # the text fits each of these equally
    denied: tuple[int, ...] = ()
    unknown: bool = False  # the text names some thing that is no option


@dataclass
class _Thing:
    """The phrases that speak of one thing."""

    tokens: list[Token] = field(default_factory=list)
    exact: list[int] = field(default_factory=list)
    fits: list[int] = field(default_factory=list)
    doubtful: bool = False  # one side of an "or"
    count: int = 1  # 0 for "all the kettles"


def choose(text: str, options: Sequence[Option], *, asked: bool, many: bool, generic: str = "") -> Choice:
    """What the text chooses.

    `asked` says that it answers this very list, as numbered from 1. The words of `generic` name no particular thing.
    """
    read = Mentions(text, labels_of(tuple(options)), asked=asked, generic=generic)
    everyone = range(len(options))
    sweeping = _says_all(read, many)
    denied = [
        option
        for phrase in read.phrases
        if phrase.denied
        for option in phrase.exact or read.best(phrase.tokens)
        if phrase.exact or asked or many or sweeping or not _is_only_a_part(read, phrase, option)
    ]
    picked: list[int] = []
    between: list[int] = []
    for thing in _things(read, _choosing(read, many), many, set(denied)):
        sure = bool(thing.exact) and len({options[o].id for o in thing.exact}) == len(set(thing.exact))
        sure = sure or (bool(thing.exact) and not any(token.owners for token in thing.tokens))
        sure = sure or len(thing.fits) == 1 or thing.count in (0, len(thing.fits))
        (picked if sure and not thing.doubtful else between).extend(thing.fits)
    if read.doubtful:
        picked, between = [], [*picked, *between, *read.doubtful]
    if sweeping and (sweeping == "whole" or not (picked or between)):
        picked, between = [option for option in everyone if option not in denied], []
    between = [option for option in between if option not in picked]
    denied = [option for option in denied if option not in picked and option not in between]
    unknown = read.beyond or _names_another(read, found=bool(picked or between), many=many)
    unknown = unknown or (not (picked or between) and _has_another_name(read, text))
    if asked and denied and not (many or picked or between or unknown) and _only_denies(read):
        rest = [option for option in everyone if option not in denied]
        picked, between = (rest, []) if len(rest) == 1 else ([], rest)
    return Choice(_once(picked), tuple(sorted(set(between))), _once(denied), unknown)


def _once(options: Iterable[int]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(options))


def _only_denies(read: Mentions) -> bool:
    """ "Not Pilates" leaves the others. After "Not Pilates, and mine is not listed", they are as doubtful."""
    if not read.gets_rid and any(token.word in words.KEEPING for token in read.tokens):
        return False  # Of times to move to, "keep 9:00" does not ask for 10:30.
    return all(phrase.denied or phrase.words <= words.COMMON for phrase in read.phrases)


def _is_only_a_part(read: Mentions, phrase: Phrase, option: int) -> bool:
    """Whether it denies one of several things in an option. "Not the lamp" leaves the order that has the lamp."""
    has_several = sum(one.names for one in read.labels.fields[option]) > 1 and read.names(phrase)
    return has_several and not phrase.words & (words.ONE | words.WHOLES)


def _says_all(read: Mentions, many: bool) -> str:
    """Gives "whole" for "everything", "bare" for an "all" or a "both" that yields to any name, and "" for neither."""
    size = len(read.labels.options)
    for phrase in read.phrases:
        said = ["", *(token.word for token in phrase.tokens), ""]
        for at, token in enumerate(phrase.tokens if not phrase.denied else (), 1):
            before, word, after = said[at - 1 : at + 2]
            if before in ("at", "of", "du", "that", "for") or not words.NOT.isdisjoint(said[max(0, at - 2) : at]):
                continue
            noun = next(
                (t for t in phrase.tokens[at : at + 4] if t.word not in words.DEFINITE and t.word != "of"), None
            )
            if word == "所有":  # Chinese has no spaces to show where the noun ends
                pair = "".join([one for one in said[at + 1 : at + 4] if one != "的"][:2])
                noun = Token(pair, "word", 0, 0) if pair in read.generic else noun
            general = noun is not None and stem(noun.word) in read.generic
            # Where one is wanted, "all my bookings" are the options, and "all the items" are parts of one.
            if not (read.asked or many or (noun and general and noun.is_content and word not in words.EVERYTHING)):
                continue
            if noun and (noun.hits or (noun.is_content and not general and not count_of(noun))):
                continue
            if word in words.EVERYTHING and (general or word not in ("whole", "entire")):
                if after in ("else", "is", "was", "ist", "est", "esta"):
                    continue
                return "bare" if any(p.hits and not p.denied for p in read.phrases) and not general else "whole"
            plain = read.asked or general
            every = word in words.ALL and (plain or after in ("of", "but", "") or before in ("them", "it"))
            both = word in words.BOTH and plain and (size == 2 or word[0] == "都")
            counted = read.asked and count_of(token) == size > 1 and (before in words.DEFINITE or word[0] == "两")
            if every or both or counted:
                return "bare"
    return ""


def _choosing(read: Mentions, many: bool) -> list[Phrase]:
    """The phrases that answer this question, and not another one of the same request."""
    said = [phrase for phrase in read.phrases if not phrase.denied and (phrase.exact or _tells(read, phrase))]
    if many and not read.asked:  # "the lamp is fine, but the mug is cracked"
        said = [phrase for phrase in said if not _is_called_fine(phrase)] or said
    said = _one_side(read, said, many)
    if read.asked or any(read.names(phrase) for phrase in said):
        return said
    # Qualities alone: "the blue one" is a thing that the customer has, and "a blue one" is not.
    named = {
        fields[0].stems for fields in read.labels.fields if len(fields) > 1 and fields[0].names and not fields[1].names
    }
    if not many and len(named) <= 1:
        return said
    return [p for p in said if not p.target and p.words & words.DEFINITE and not read.strange(p)]


def _is_called_fine(phrase: Phrase) -> bool:
    ending = [token.word for token in phrase.tokens[-2:]]
    return ending[0] in ("is", "are", "was", "works", "ist", "in", "esta", "va") and ending[-1] in words.FINE


def _one_side(read: Mentions, said: list[Phrase], many: bool) -> list[Phrase]:
    """Of "the shirt for a red one", the list is either of things that the customer has, or of what they may get."""
    sources, targets = [p for p in said if not p.target], [p for p in said if p.target]
    if many or any(phrase.exact for phrase in sources):
        return sources or targets
    if sources and targets:
        if any(phrase.exact for phrase in targets) or not any(_is_subject(read, phrase) for phrase in sources):
            return targets
        is_of_all = len(read.best(token for phrase in sources for token in phrase.tokens)) == len(read.labels.options)
        return sources + targets if is_of_all else sources
    # In "the blue shirt for another", blue is not what is wanted.
    pairs = () if read.asked else pairwise(read.phrases)
    replaced = {id(one) for one, then in pairs if then.target and not then.joint and not one.target}
    return [p for p in said if id(p) not in replaced or _is_subject(read, p) or _is_only_named(read, p)]


def _is_only_named(read: Mentions, phrase: Phrase) -> bool:
    """Whether it has a name that a label has, and speaks of no other thing: "swap keyboard for a clicky one"."""
    return read.names(phrase) and not any(
        token.is_content and not token.hits for _, run in read.noun_phrases(phrase) for token in run
    )


def _tells(read: Mentions, phrase: Phrase) -> bool:
    """Whether any of its words sets options apart, or names them."""
    everyone = len(read.labels.options)
    narrows = len(read.best(phrase.tokens)) < everyone
    for before, token in pairwise([phrase.tokens[0], *phrase.tokens]):
        places = [hit.place for hits in token.hits.values() for hit in hits]
        if not places or (phrase.target and before.is_content and not before.hits and all(places)):
            continue  # "for one with an SD card" is no gift card
        general = stem(token.word) in read.generic or token.word in words.COMMON
        shared = len(token.hits) == everyone
        quoted = narrows and not shared and sum(t.word not in words.STRUCTURE for t in phrase.hits) > 1
        if general and not quoted and (shared or not read.asked) and not token.absent and not phrase.target:
            continue
        is_key = all(read.labels.fields[o][hit.field].is_key for o, hits in token.hits.items() for hit in hits)
        if not shared or everyone == 1 or (not is_key and (read.naming(token) or narrows)):
            return True
    return False


def _is_subject(read: Mentions, phrase: Phrase) -> bool:
    """Whether the options are what the phrase is about, as in "the keyboard", and not in "the cotton shirt"."""
    if phrase.exact or any(read.naming(token) and token.word[0] >= "\u3400" for token in phrase.tokens):
        return True
    said = [token.word for token in phrase.tokens]
    if words.ONE & {*said} and "with" in said and read.names(phrase):
        return not read.strange(phrase)  # "the one with the lamp"
    if "from" in said and phrase.hits[0].start > phrase.tokens[said.index("from")].start:
        return "order" in said[said.index("from") :]  # "from my card to PayPal"
    return any(read.naming(run[0 if article in words.HEAD_FIRST else -1]) for article, run in read.noun_phrases(phrase))


def _things(read: Mentions, phrases: list[Phrase], many: bool, denied: set[int]) -> list[_Thing]:
    things: list[_Thing] = []
    by_id = {option for phrase in phrases for option in phrase.exact if not many}
    last_added = max((phrase.start for phrase in phrases if phrase.adds), default=-1)
    for phrase, following in zip(phrases, [*phrases[1:], None], strict=False):
        fits = phrase.exact or read.best(phrase.tokens)
        if by_id and not phrase.exact:
            # Beside an id, a thing is another option only if it is added, and the id's option does not have it.
            is_added = phrase.adds or phrase.joint == "or" or (following is not None and following.adds)
            if not is_added or phrase.target or read.best(phrase.tokens, by_id) or not _is_subject(read, phrase):
                continue
        if len(phrase.exact) > 1 and len({t.word for t in phrase.tokens if t.owners}) == 1:  # options that share an id
            fits = read.best(phrase.tokens, fits) or fits
        last = things[-1] if things else None
        is_listed = phrase.adds or (phrase.joint == "comma" and phrase.start < last_added)
        if last is None or _is_another(read, phrase, fits, last, many) or (is_listed and _is_peer(read, phrase, last)):
            thing = _Thing(list(phrase.tokens), fits if phrase.exact else [], fits, count=_how_many(phrase))
            things[len(things) - (phrase.corrects and last is not None) :] = [thing]
            if last and phrase.joint == "or":
                last.doubtful = thing.doubtful = True
        elif not last.exact and len(last.tokens) < _LONGEST_DESCRIPTION:
            last.tokens += phrase.hits
            last.fits = read.best(last.tokens, last.fits if many else None)
    for thing in things:
        if not thing.exact:
            thing.fits = [option for option in thing.fits if option not in denied] or thing.fits
    return things


def _is_another(read: Mentions, phrase: Phrase, fits: list[int], last: _Thing, many: bool) -> bool:
    """Whether the phrase brings up a new thing, rather than describe the last one further."""
    if phrase.exact or phrase.joint == "or" or (phrase.corrects and set(fits).isdisjoint(last.fits)):
        return True
    definite = bool(phrase.words & words.DEFINITE) or phrase.tokens[0].word[0] >= "\u3400"
    listed = phrase.adds or phrase.joint == "comma"
    if set(fits) & set(last.fits):
        repeated = {t.word for t in phrase.hits if read.naming(t)} & {t.word for t in last.tokens}
        return many and definite and listed and bool(repeated)
    if many:
        stands_alone = definite or not any(map(read.naming, last.tokens))
        return read.names(phrase) or (listed and stands_alone and (read.asked or bool(phrase.words & words.ONE)))
    if last.exact and phrase.adds:
        return True
    if not (definite and listed) or phrase.target:
        return False
    return (read.asked or _is_subject(read, phrase)) and (phrase.adds or read.names(phrase))


def _is_peer(read: Mentions, phrase: Phrase, last: _Thing) -> bool:
    """Whether both have a name from the same place in different labels, as in "Zumba and Pilates"."""
    fits = read.best(phrase.tokens)
    ours, theirs = (
        {hit.field for token in tokens if read.naming(token) for o in options for hit in token.hits.get(o, ())}
        for tokens, options in ((phrase.tokens, fits), (last.tokens, last.fits))
    )
    return not phrase.target and set(fits).isdisjoint(last.fits) and bool(ours & theirs)


def _how_many(phrase: Phrase) -> int:
    """As "both kettles" and "the two kettles" say it; 0 for "all the kettles"."""
    first = next((at for at, token in enumerate(phrase.tokens) if token.hits), 0)
    for token in phrase.tokens[max(0, first - 4) : first]:
        if token.word in words.ONE:
            return 1
        if token.word in words.ALL:
            return 0
        if count := 2 if token.word in words.BOTH else count_of(token):
            return count
    return 0 if "都" in phrase.words else 2 if phrase.words & words.BOTH else 1


def _names_another(read: Mentions, *, found: bool, many: bool) -> bool:
    said = [phrase for phrase in read.phrases if not phrase.denied]
    if any(token.kind == "id" and not token.owners for phrase in said for token in phrase.tokens):
        return True
    if not found and any(token.kind == "time" for phrase in said for token in phrase.tokens):
        return True
    if many and any(_lists_a_stranger(read, *pair) for pair in pairwise(said)):
        return True
    if not found:
        return any(read.strange(phrase) for phrase in said if not phrase.target and not _is_of_means(phrase))
    return many and any(  # "the kettle and the jacket"
        read.names(known) and not other.hits and read.strange(other)
        for first, second in pairwise(said)
        if second.joint == "and" and second.tokens[0].word in words.DEFINITE and not first.target
        for known, other in ((first, second), (second, first))
    )


def _lists_a_stranger(read: Mentions, first: Phrase, second: Phrase) -> bool:
    """As in "for ibuprofen and metformin", where no article shows what is a thing."""
    if second.joint != "and" or first.target:
        return False
    left, right = first.tokens[-1], second.tokens[0]
    if read.naming(right):
        other, is_bare = left, len(first.tokens) == 1 or first.tokens[-2].word in words.PREPOSITIONS | words.USING
    else:
        other, is_bare = right, read.naming(left) and not any(t.is_content or t.hits for t in second.tokens[1:])
        is_bare = is_bare and len(second.tokens) < 3 and first.words.isdisjoint(words.DEFINITE)
    return (
        is_bare and other.is_content and other.word.isascii() and not (other.hits or stem(other.word) in read.generic)
    )


def _has_another_name(read: Mentions, text: str) -> bool:
    """As in "my trip to Berlin" and "the appointment with Dr Smith"."""
    return any(
        thing.is_content
        and stem(thing.word) in read.generic
        and link.word in ("to", "with", "in", "nach", "bei", "a", "con", "avec", "chez")
        and text[name.start : name.end].istitle()
        and name.is_content
        and not (name.hits or name.word in months() or name.word in weekdays())
        for thing, link, name in zip(read.tokens, read.tokens[1:], read.tokens[2:], strict=False)
    )


def _is_of_means(phrase: Phrase) -> bool:
    """Whether its only things are places or ways to pay, as in "to my PayPal"."""
    said = ["", *(token.word for token in phrase.tokens)]
    before = [said[at - 1] for at, word in enumerate(said) if word in words.DEFINITE]
    paying = phrase.words & words.PAYMENT - {"refund"}
    return bool(paying) or (
        bool(before) and all(word in ("to", "on", "at", "by", "auf", "a", "sur") for word in before)
    )
