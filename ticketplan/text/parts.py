"""Shares a text out among the options that it speaks of."""

from collections.abc import Iterable, Sequence

from ticketplan.text import choice_words as words
from ticketplan.text.labels import Option, labels_of
from ticketplan.text.mentions import Mentions, Phrase


def parts_about(text: str, options: Sequence[Option]) -> list[str]:
    """For each option, the part of the text that is about it; "" if none is."""
    read = Mentions(text, labels_of(tuple(options)), asked=False)
    clauses: list[list[Phrase]] = []
    for phrase in read.phrases:
        if phrase.joint or not clauses:
            clauses.append([])
        clauses[-1].append(phrase)
    owners = _owners(read, clauses)
    leads = [at for at, owner in enumerate(owners) if owner is not None]
    if not leads:
        return [""] * len(options)
    starts = [0, *(clause[0].start for clause in clauses[1:]), len(text)]
    everyone = sorted({option for owner in owners if owner for option in owner})
    pays = sum(any(phrase.words & words.PAYMENT for phrase in clause) for clause in clauses)
    comments = any(owners[at] is None and clauses[at][0].joint == "stop" for at in range(leads[0], leads[-1]))
    parts: list[list[str]] = [[] for _ in options]

    def give(to: Iterable[int], start: int, end: int) -> None:
        for option in to:
            parts[option].append(text[start:end])

    current = everyone
    waiting: list[int] = []
    for at, (clause, owner) in enumerate(zip(clauses, owners, strict=True)):
        start, end = starts[at], starts[at + 1]
        tokens = [token for phrase in clause for token in phrase.tokens]
        said = {token.word for token in tokens}
        if owner is None:
            general = said & words.PLURAL_PRONOUNS or (pays == 1 and said & words.PAYMENT)
            closing = (
                at > leads[-1] and clause[0].joint == "stop" and not comments and not said & words.SINGULAR_PRONOUNS
            )
            current = everyone if general or closing else current
            give({*current, *waiting}, start, end)
            continue
        if at == leads[0]:
            opening = next(t for t in tokens if t.word in words.DEFINITE or t.hits or t.owners or t is tokens[-1])
            give(everyone, start, opening.start)
            start = opening.start
        # In "the shirt and the cap for blue ones", the shirt waits for what follows the cap.
        named = [t for t in clause[0].tokens if t.owners or read.naming(t)]
        tail = named[-1].end if named else end
        waiting = [option for option in waiting if option not in owner and clause[0].joint in ("and", "comma")]
        give(waiting, tail, end)
        give(owner, start, end)
        current = [*owner, *waiting]
        waiting = (
            current
            if named
            and named[-1] is tokens[-1]
            and not any(t.hits and t.owners == () for t in tokens if named[-1].owners)
            else []
        )
    return ["".join(part).strip(" ,") for part in parts]


def _owners(read: Mentions, clauses: list[list[Phrase]]) -> list[list[int] | None]:
    """The options that each clause brings up: none of ours for another thing, and None if it only goes on."""
    heads = [clause[0] for clause in clauses]
    ids = [[option for phrase in clause if not phrase.denied for option in phrase.exact] for clause in clauses]
    owners: list[list[int] | None] = []
    seen: dict[tuple[int, ...], list[int]] = {}
    for at, (head, clause) in enumerate(zip(heads, clauses, strict=True)):
        if ids[at]:
            owners.append(ids[at])
        elif head.target or head.denied:
            owners.append(None)
        elif read.names(head):
            owners.append(read.best(head.tokens))
            seen.setdefault(tuple(owners[-1] or ()), []).append(at)
        elif head.hits and head.words & words.ONE and head.words & words.DEFINITE and len(clause) > 1:
            owners.append(read.best(head.tokens))  # "and the red one for a green one"
        else:
            other_id = any(token.kind == "id" for token in head.tokens)
            other_thing = len(clause) > 1 and clause[1].target and read.strange(head) and not head.words & words.PAYMENT
            owners.append([] if other_id or other_thing else None)
    for alike, places in seen.items():
        if len(alike) == len(places) > 1:  # "one kettle for this and the other kettle for that"
            for option, at in zip(alike, places, strict=True):
                owners[at] = [option]
    # Things belong to the order that their sentence gives: the next one, or the last if orders are said first.
    first = next((at for at, found in enumerate(ids) if found), None)
    if first is not None:
        opening = [t for phrase in clauses[first] for t in phrase.tokens if t.owners or read.naming(t)]
        ids_first = bool(opening[0].owners) and not any(owners[:first])
        near: list[int] = []
        for at in range(len(clauses)) if ids_first else reversed(range(len(clauses))):
            near = ids[at] or near
            if owners[at] and not ids[at] and read.best(heads[at].tokens, near):
                owners[at] = near
            if not ids_first and heads[at].joint == "stop":
                near = []
    return owners
