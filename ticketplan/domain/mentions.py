"""What a ticket's texts say of each detail, and which of it still holds."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from pydantic import JsonValue

from ticketplan.domain.extraction import Extraction, Found, TextDetail
from ticketplan.domain.field_groups.messages import CustomerText, Denial, Mention
from ticketplan.domain.ticket import Ticket

DENIALS_KEPT = 20

_Said = tuple[str, tuple[JsonValue, ...]]


def note_mentions(ticket: Ticket, text: CustomerText, extraction: Extraction, name: str, detail: TextDetail) -> None:
    # A ticket's first message answers no question.
    found = [one for one in extraction.found.get(name, ()) if not (one.bare and text.stamp == ticket.created)]
    said: list[_Said] = [(text.text[one.start : one.end], one.values) for one in affirmed(found)]
    if name not in extraction.found:
        said = [(words, (words,)) for words in extraction.details.get(name, ())]
    known = ticket.mentions.get(name)
    if said and (known is None or text.stamp >= known.stamp):
        ticket.mentions[name] = Mention(stamp=text.stamp, matches=(), many=detail.many)
        _set(ticket.mentions[name], said)
    elif said and known and text.or_at and text.or_at > known.stamp:
        _set(known, [*_said(known), *said])
    if denied := tuple(value for one in found if one.denied for value in one.values):
        denial = Denial(stamp=text.or_at or text.stamp, values=denied)
        ticket.denials[name] = [*ticket.denials.get(name, ()), denial][-DENIALS_KEPT:]
    if name in ticket.denials and (mention := ticket.mentions.get(name)):
        _withdraw(mention, [v for one in ticket.denials.get(name, ()) if one.stamp > mention.stamp for v in one.values])


def affirmed(found: Sequence[Found]) -> list[Found]:
    """The mentions of one text, less those whose value it denies anywhere."""
    denied = _keys(value for one in found if one.denied for value in one.values)
    return [one for one in found if not (denied and _is_among(one.values, denied))]


def is_denied(values: Iterable[JsonValue], denied: Iterable[JsonValue]) -> bool:
    return _is_among(values, _keys(denied))


def value_of(mention: Mention) -> JsonValue:
    """None while it is unsure, and once it is withdrawn."""
    if not (mention.values or mention.many):
        return mention.matches[0] if len(mention.matches) == 1 else None
    meanings = [values for _, values in _said(mention)]
    if not meanings or any(len(values) > 1 for values in meanings):
        return None
    if mention.many:
        return [values[0] for values in meanings]
    return meanings[0][0] if len(meanings) == 1 else None


def _said(mention: Mention) -> list[_Said]:
    return list(zip(mention.matches, mention.values or [(words,) for words in mention.matches], strict=True))


def _set(mention: Mention, said: Iterable[_Said]) -> None:
    """One entry for each meaning, so that "€20" and "20 euros" leave no doubt."""
    distinct: dict[str, _Said] = {}
    for words, values in said:
        distinct.setdefault(repr(values), (words, values))
    mention.matches = tuple(words for words, _ in distinct.values())
    is_typed = any(values != (words,) for words, values in distinct.values())
    mention.values = tuple(values for _, values in distinct.values()) if is_typed else ()


def _withdraw(mention: Mention, denied: Sequence[JsonValue]) -> None:
    keys = _keys(denied)
    left = [(words, values) for words, values in _said(mention) if not _is_among(values, keys)]
    if len(left) < len(mention.matches):
        # That one of two was not meant does not show that the other was.
        _set(mention, left if mention.many else ())


def _keys(values: Iterable[JsonValue]) -> dict[str, set[JsonValue]]:
    """Each value, with the currencies in which it is named."""
    keys: dict[str, set[JsonValue]] = {}
    for value in values:
        if isinstance(value, dict) and "value" in value:
            keys.setdefault(f"{Decimal(str(value['value'])).normalize():f}", set()).add(value.get("currency"))
        else:
            keys[str(value).casefold()] = {None}
    return keys


def _is_among(values: Iterable[JsonValue], keys: dict[str, set[JsonValue]]) -> bool:
    """An amount with no currency may be that amount in any."""
    return any(key in keys and (None in named | keys[key] or named & keys[key]) for key, named in _keys(values).items())
