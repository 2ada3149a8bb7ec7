"""What a message does in a conversation, told by its phrases alone: it agrees, thanks, withdraws, and so on."""

from collections.abc import Sequence
from typing import Literal, cast

from ticketplan.text.languages import language_by_words
from ticketplan.text.letters import body_of
from ticketplan.text.phrasebook import PAUSES, Match, phrasebook, tokens_of

Act = Literal[
    # Only if the text says nothing else, courtesy apart.
    "yes", "no", "thanks", "all_well", "greeting", "nudge", "repeat", "how_next", "yes_again", "wait",
    # Wherever the text has them.
    "person", "withdraw", "cannot_answer", "corrects", "adds", "other", "refers_back", "asks", "affirms", "denies",
    "negates", "only", "picks", "repayment",
]  # fmt: skip

_ALWAYS = {"courtesy", "hello"}
_CLOSING = {"thanks", "praise", "okay", "done", "sorry", "arrived", "all_well"}
_CALLING = {"sorry", "?", "…"}
# An act, the kinds of phrase that it needs, and the kinds that may stand beside them.
_WHOLE: tuple[tuple[Act, set[str], set[str]], ...] = (
    ("yes", {"yes"}, {"okay", "thanks", "praise", "done"}),
    ("yes", {"okay"}, {"thanks", "praise"}),
    ("yes_again", {"yes", "echo"}, {"okay", "thanks", "praise"}),
    ("yes_again", {"okay", "echo"}, {"thanks", "praise"}),
    ("yes_again", {"command"}, {"thanks", "praise"}),
    ("no", {"no"}, {"thanks", "done", "sorry"}),
    ("thanks", {"thanks"}, _CLOSING),
    ("thanks", {"done"}, _CLOSING | {"no"}),
    # It is no part of a yes, since it may name another day than the one to be confirmed.
    ("thanks", {"farewell"}, _CLOSING),
    ("all_well", {"all_well"}, _CLOSING | {"never_mind"}),
    ("all_well", {"arrived", "thanks"}, _CLOSING | {"never_mind"}),
    ("greeting", {"hello"}, _CALLING),
    ("greeting", {"help"}, _CALLING),
    ("nudge", {"nudge"}, _CALLING | {"thanks"}),
    ("how_next", {"how_next"}, _CALLING | {"thanks", "help"}),
    ("repeat", {"repeat"}, _CALLING | {"thanks"}),
    ("wait", {"wait"}, _CALLING | {"thanks", "okay", "praise"}),
)
_MOST_TOKENS_OF_A_WHOLE = 80


def acts_of(text: str) -> frozenset[Act]:
    """Of a message or of one clause. Quoted lines, the salutation and the signature do not count."""
    tokens = tokens_of(body_of(text, is_signed=True))
    if PAUSES.issuperset(tokens):
        return frozenset({"nudge", "asks"} if "?" in tokens else {"greeting"})
    acts = _anywhere(tokens) | (_whole(tokens) if len(tokens) <= _MOST_TOKENS_OF_A_WHOLE else set())
    if "yes" in acts:
        acts = (acts & {"yes", "thanks", "refers_back"}) | {"affirms"}
    elif "no" in acts:
        acts = (acts - {"corrects", "affirms", "asks"}) | {"denies"}
    elif "wait" in acts:
        acts = {"wait"}
    elif acts & {"thanks", "all_well"}:
        acts -= {"asks", "corrects"}
    return frozenset(acts)


def says_yes_to(text: str, wish: str) -> bool:
    """Whether the text is a yes that only says this wish again. Of a return, "Yes, cancel it" may mean the opposite.

    The first verb of `wish` counts, in any of the languages.
    """
    if "yes_again" not in acts_of(text):
        return False
    book, both = phrasebook(), (tokens_of(body_of(text, is_signed=True)), tokens_of(wish))
    verbs, its_verbs = ([match.kind for match in book.verbs.find(tokens)] for tokens in both)
    things, its_things = ({match.kind for match in book.things.find(tokens)} for tokens in both)
    if "cancel" in verbs and not _has_a_yes(both[0]):
        return False  # With no yes, "Cancel it" may as well call the cancellation off.
    return set(verbs) == set(its_verbs[:1]) and things <= its_things


def _has_a_yes(tokens: Sequence[str]) -> bool:
    return any(match.kind in ("yes", "okay") for match in phrasebook().whole.find(tokens))


def _whole(tokens: Sequence[str]) -> set[Act]:
    first_word = next(at for at, token in enumerate(tokens) if token not in PAUSES)
    if not phrasebook().whole.find(tokens, before=first_word + 1):
        return set()
    ways: list[list[tuple[int, str]]] = [[] for _ in tokens]
    for at, token in enumerate(tokens):
        if token in PAUSES:
            ways[at].append((at + 1, token if token in "?…" else "courtesy"))
    for match in phrasebook().whole.find(tokens):
        if match.kind == "mockery":
            return set()
        if match.kind != "joint" or tokens[match.end] not in PAUSES:
            ways[match.start].append((match.end, "courtesy" if match.kind == "joint" else match.kind))
    # For each place, the sets of kinds that can make up all that stands before it.
    reached: dict[int, set[frozenset[str]]] = {0: {frozenset()}}
    for at, onward in enumerate(ways):
        for end, kind in onward if at in reached else ():
            reached.setdefault(end, set()).update(kinds | {kind} for kinds in reached[at])
    acts = {
        act
        for kinds in reached.get(len(tokens), ())
        for act, needs, bears in _WHOLE
        if needs <= kinds <= needs | bears | _ALWAYS
    }
    # "Ok, all good" may as well mean that nothing needs doing.
    return acts - {"yes", "no"} if "yes" in acts and acts & {"no", "all_well"} else acts


def _anywhere(tokens: Sequence[str]) -> set[Act]:
    found = phrasebook().anywhere.find(tokens)
    language = language_by_words([token for token in tokens if token not in PAUSES]) if found else None
    excepted: dict[str, set[int]] = {}
    for match in found:
        if match.kind.startswith("not_"):
            excepted.setdefault(match.kind.removeprefix("not_"), set()).update(range(match.start, match.end))

    def counts(match: Match) -> bool:
        words = [at for at in range(match.start, match.end) if tokens[at] not in PAUSES]
        # "Also" adds nothing in German, and "es" refers to nothing in Spanish.
        if len(words) == 1 and language not in (None, "zh", match.language):
            return False
        return not (words and excepted.get(match.kind, set()).issuperset(words))

    return {cast(Act, match.kind) for match in found if not match.kind.startswith("not_") and counts(match)}
