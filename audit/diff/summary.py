"""Groups the comparisons of a policy diff by what they mean for a ticket."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from ticketplan.audit.diff.comparison import Comparison
from ticketplan.domain.display import count
from ticketplan.domain.reasons import HAND_OFF_REASONS
from ticketplan.planner.explain.phrases import listing

EXAMPLES = 3

Effect = tuple[str, str]
"""A kind (gains, loses, more, fewer, handed_off, approval, kept, reshuffled), and its action or reason."""

_EFFECTS = {
    "gains": "would now get {}",
    "handed_off": "would now be handed off: {}",
    "approval": "would now wait for an approval",
    "kept": "would no longer need a person",
    "loses": "would no longer get {}",
    "more": "would get {} sooner or more often",
    "fewer": "would get {} later or less often",
    "reshuffled": "would get the same in another order",
}


@dataclass
class Group:
    tickets: int = 0
    examples: list[Comparison] = field(default_factory=list)
    members: int = 0
    """A running hash of the tickets, which tells equal groups without holding them."""

    def add(self, example: Comparison) -> None:
        self.tickets += 1
        self.members = hash((self.members, example.source, example.ticket))
        if len(self.examples) < EXAMPLES:
            self.examples.append(example)


@dataclass
class Summary:
    decisions: int = 0
    tickets: int = 0
    changed_tickets: int = 0
    unjudged_decisions: int = 0
    unjudged_tickets: int = 0
    effects: dict[Effect, Group] = field(default_factory=lambda: defaultdict(Group))
    unjudged: dict[str, Group] = field(default_factory=lambda: defaultdict(Group))

    def merged(self) -> list[tuple[str, list[str], Group]]:
        """The effects as (kind, names, group), largest first. Actions that come to the very same tickets share one."""
        merged: dict[tuple[str, int], tuple[str, list[str], Group]] = {}
        for (kind, name), group in self.effects.items():
            merged.setdefault((kind, group.members), (kind, [], group))[1].append(name)
        return sorted(merged.values(), key=lambda entry: -entry[2].tickets)

    def in_words(self) -> Iterator[tuple[str, Group]]:
        order = list(_EFFECTS)
        for kind, names, group in sorted(self.merged(), key=lambda entry: order.index(entry[0])):
            joint = "or" if kind == "loses" else "and"
            what = HAND_OFF_REASONS[names[0]] if kind == "handed_off" else listing(names, joint)
            yield f"{count(group.tickets, 'ticket')} {_EFFECTS[kind].format(what)}", group


def summarise(comparisons: Iterable[Comparison]) -> Summary:
    """Holds one ticket's decisions at a time."""
    summary = Summary()
    for _, together in groupby(comparisons, key=lambda one: (one.source, one.ticket)):
        own = list(together)
        summary.tickets += 1
        summary.decisions += len(own)
        summary.changed_tickets += any(one.changed for one in own)
        summary.unjudged_decisions += sum(one.after is None for one in own)
        summary.unjudged_tickets += any(one.after is None for one in own)
        for effect, example in _effects(own):
            summary.effects[effect].add(example)
        for reason, example in {reason: one for one in reversed(own) for reason in one.reasons}.items():
            summary.unjudged[reason].add(example)
    return summary


def _effects(own: list[Comparison]) -> Iterator[tuple[Effect, Comparison]]:
    changed = [(one, one.after) for one in own if one.after and one.changed]
    if not changed:
        return
    afters = [one.after or one.before for one in own]
    before = Counter(step for one in own for step in one.before.told)
    after = Counter(step for course in afters for step in course.told)
    for step in (after - before) | (before - after):
        more = after[step] > before[step]
        kind = ("more" if before[step] else "gains") if more else ("fewer" if after[step] else "loses")
        yield (kind, step), next(one for one, new in changed if new.told.count(step) != one.before.told.count(step))
    was, would_be = any(one.before.hand_off for one in own), any(course.hand_off for course in afters)
    if would_be and not was:
        yield next(
            (("approval", "") if new.hand_off == "approval" else ("handed_off", new.hand_off), one)
            for one, new in changed
            if new.hand_off
        )
    elif was and not would_be:
        yield next((("kept", ""), one) for one, _ in changed if one.before.hand_off)
    elif before == after:
        yield ("reshuffled", ""), changed[0][0]
