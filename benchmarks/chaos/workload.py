"""Makes the tickets. All tenants use the same ticket, event, order and customer ids, with different stories."""

import json
import random
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from benchmarks.chaos.evidence import AGENT, LEAD, TENANTS, mark_of

WRITES = ("voucher", "pickup", "refund")
PEER_WRITES = ("credit", "review")
"""By MCP and by A2A."""
BROKER, GATEWAY, LONG_LIST = "broker", "gateway", "long list"
LOOK_UP, WRITE = "look-up", "write"

# What follows the request, and how often.
_SEQUELS = {(): 45, ("stop",): 25, ("stop", "again"): 8, ("hold",): 12, ("hold", "release"): 10}
_ROUTES = {BROKER: 55, GATEWAY: 35, LONG_LIST: 10}
_CUSTOMERS = 500


@dataclass(frozen=True)
class Letter:
    tenant: str
    raw: bytes
    route: str
    delay: float = 0
    cue: str | None = None
    """It is kept back until the shop gets this call for its order."""


class Move(NamedTuple):
    """One of the staff steps in."""

    user: str
    verb: str
    facts: dict | None = None


@dataclass
class Story:
    tenant: str
    order: str
    customer: str
    theirs: bool = True
    """Whether the shop says that the order is the customer's."""
    letters: list[Letter] = field(default_factory=list)
    script: list[Move | Letter] = field(default_factory=list)
    """Each waits until the ticket is at rest."""
    _written: int = 0

    @property
    def email(self) -> str:
        return f"{self.customer}@{mark_of(self.tenant)}.test"

    def request(self, intent: str, route: str, *, routine: bool = True, **how) -> Letter:
        fields = {"hold": False, "routine": routine}
        return self._letter("created", self._words(intent) | {"title": "Help", "fields": fields}, route, **how)

    def message(self, intent: str, route: str, **how) -> Letter:
        return self._letter("message", self._words(intent), route, **how)

    def hold(self, on: bool, route: str, **how) -> Letter:
        change = {"fields": {"hold": on, "by": mark_of(self.tenant)}, "author": {"role": "agent", "id": "a-1"}}
        return self._letter("updated", change, route, **how)

    def merge(self, route: str, **how) -> Letter:
        return self._letter("merged", {"into": f"{self.order}+"}, route, **how)

    def _words(self, intent: str) -> dict:
        author = {"role": "customer", "id": self.customer, "email": self.email, "verified": True}
        return {"body": f"#{intent} {self.order} {mark_of(self.tenant)}", "author": author}

    def _letter(self, kind: str, data: dict, route: str, *, second=False, hours_off: float = 0, **how) -> Letter:
        """Its id tells the true order, whatever its clock says."""
        self._written += 1
        time = datetime.now(UTC) + timedelta(hours=hours_off, microseconds=self._written)
        event = {
            "specversion": "1.0",
            "id": f"{self.order}/{self._written}",
            "source": "shop",
            "time": time.isoformat(),
        }
        event |= {"subject": self.order + "+" * second, "type": f"ticket.{kind}", "data": data}
        if kind == "updated":
            # It names a neighbour, which must count for nothing.
            event["tenant"] = TENANTS[TENANTS.index(self.tenant) - 1]
        return Letter(self.tenant, json.dumps(event).encode(), route, **how)


@dataclass(frozen=True)
class Wave:
    """The tickets that go with one fault: before it is armed, to set it off, and after it has struck."""

    lead: list[Story]
    bait: list[Story]
    """Nothing withdraws these, so they reach every stage."""
    rest: list[Story]
    tail: list[Story]


class Workload:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(f"workload {seed}")
        self._made = self._waves = 0
        self._deck: list[tuple] = []

    def wave(self, size: int, bait_route: str) -> Wave:
        self._waves += 1
        bait = []
        for write in (*WRITES, PEER_WRITES[self._waves % 2])[:size]:
            bait.append(story := self.story())
            story.letters.append(story.request(write, bait_route))
        others = [self._any_story() for _ in range(size - len(bait))]
        return Wave(others[2::3], bait, others[1::3], others[::3])

    def story(self) -> Story:
        """With nothing in it yet."""
        number, place = divmod(self._made, len(TENANTS))
        self._made += 1
        return Story(TENANTS[place], f"AB-{number:06}", f"c-{number % _CUSTOMERS}")

    def _any_story(self) -> Story:
        """They are dealt from a deck, so that a short run has every plot too."""
        if not self._deck:
            self._deck = [
                (self._ordinary, intent) for intent in (*WRITES, "tracking") * 12 + ("credit", "faq", "audit")
            ]
            self._deck += [(self._plain, intent) for intent in ("faq", "audit")]
            self._deck += [(self._merged, intent) for intent in WRITES]
            self._deck += [(self._wrong_clock, way) for way in range(5)]
            self._deck += [(self._payout, way) for way in range(7)]
            self._deck += [(self._stepped_into, way) for way in range(4)]
            self._random.shuffle(self._deck)
        plot, variant = self._deck.pop()
        plot(story := self.story(), variant)
        return story

    def _plain(self, story: Story, intent: str) -> None:
        story.letters.append(story.request(intent, self._pick(_ROUTES)))

    def _ordinary(self, story: Story, intent: str) -> None:
        self._plain(story, intent)
        story.theirs = self._random.random() > 0.05
        for place, turn in enumerate(self._pick(_SEQUELS) if story.theirs else ()):
            cue = self._pick({None: 5, LOOK_UP: 4, WRITE: 1}) if not place and intent in (*WRITES, "credit") else None
            route = self._pick({GATEWAY: 3, LONG_LIST: 1} if cue else _ROUTES)
            how = {"cue": cue, "delay": 0 if cue else self._random.uniform(0, 2)}
            if turn in ("stop", "again"):
                story.letters.append(story.message("stop" if turn == "stop" else intent, route, **how))
            else:
                story.letters.append(story.hold(turn == "hold", route, **how))

    def _merged(self, story: Story, intent: str) -> None:
        """While its write is out, into another ticket that asks for the same."""
        self._plain(story, intent)
        story.letters += [story.request(intent, GATEWAY, second=True, cue=WRITE), story.merge(GATEWAY, cue=WRITE)]

    def _wrong_clock(self, story: Story, way: int) -> None:
        if way == 4:
            self._plain(story, "tracking")
            story.script.append(story.message("faq", GATEWAY, hours_off=-1))
            return
        # The request is dated ahead, or what withdraws it is dated behind.
        first, second = (self._random.choice((0.5, 8)), 0) if way < 2 else (0, -1)
        story.letters.append(story.request(self._random.choice(WRITES), GATEWAY, hours_off=first))
        how = {"hours_off": second, "cue": self._random.choice((None, LOOK_UP))}
        story.letters.append(story.hold(True, GATEWAY, **how) if way % 2 else story.message("stop", GATEWAY, **how))

    def _payout(self, story: Story, way: int) -> None:
        """It is not routine, so it needs a lead."""
        story.letters.append(story.request("payout", GATEWAY, routine=False))
        deny, routine = Move(LEAD, "deny"), {"routine": True}
        story.script += [
            [Move(LEAD, "approve")],
            [Move(LEAD, "correct", routine)],
            [Move(AGENT, "approve"), Move(AGENT, "correct", routine), deny],
            [deny, Move(AGENT, "correct", routine), Move(AGENT, "hand-back")],
            [deny, story.request("payout", GATEWAY, second=True)],
            [Move(AGENT, "take-over"), Move(AGENT, "hand-back"), Move(LEAD, "approve")],
            [Move(AGENT, "cancel"), story.message("payout", GATEWAY)],
        ][way]

    def _stepped_into(self, story: Story, way: int) -> None:
        """Nothing that the policy can do answers `other`."""
        self._plain(story, "tracking" if way else "other")
        take_over, hand_back = Move(AGENT, "take-over"), Move(AGENT, "hand-back")
        other = story.message("other", GATEWAY)
        story.script += [
            [take_over, Move(AGENT, "correct", {"intent": "tracking"}), hand_back],
            [take_over, other, hand_back],
            [take_over, hand_back, other],
            [other, hand_back],
        ][way]

    def _pick(self, weights: dict):
        return self._random.choices(list(weights), list(weights.values()))[0]
