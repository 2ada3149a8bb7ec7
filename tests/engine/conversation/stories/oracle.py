"""Judges a story by the messages, the replies' texts and the shop. It knows nothing of facts, plans or bindings."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import count

from tests.engine.conversation.stories.shop import Write
from ticketplan.audit.records.replay import difference_in
from ticketplan.domain.needs import needs_of


class Broken(AssertionError):
    def __init__(self, promise, story):
        super().__init__("\n".join([promise, *story]))
        self.promise = promise


@dataclass
class Consent:
    write: Write
    at: int
    withdrawn: bool = False


@dataclass
class Thread:
    """One ticket as its customer sees it."""

    last_reply: str | None = None
    shown: list[Write] = field(default_factory=list)
    consents: list[Consent] = field(default_factory=list)
    agreed_last: list[Consent] = field(default_factory=list)
    approvals: dict[Write, int] = field(default_factory=dict)
    read: dict = field(default_factory=dict)
    """By order, when it was last read, and how it stood."""
    untold: list[Write] = field(default_factory=list)
    may_reply: int = 0
    may_repeat: bool = False
    waits: bool = False
    with_staff: bool = False
    """Staff have dealt with the customer's newest message."""
    was_taken: bool = False


class Oracle:
    def __init__(self):
        self.edition, self.mode, self.paused = None, "live", set()
        self.credit_mode, self.is_troubled = None, False
        """Replies have not always been able to go out, so staff may have to tell what was done."""
        self.threads, self.targets = defaultdict(Thread), {}
        self.story, self.seen, self._keys_made = [], Counter(), Counter()
        self._clock, self._left, self._made, self._changed = count(), {}, [], {}

    def log(self, line):
        self.story.append(line)

    def fail(self, promise):
        raise Broken(promise, self.story)

    def stirred(self, subject):
        """A turn begins."""
        self.threads[self.targets.get(subject, subject)].may_reply += 1

    def said(self, subject, text, act, *, by_requester=True, verified=True):
        self.log(f"{subject} < {text}" + " (in copy)" * (not by_requester) + " (unverified)" * (not verified))
        self.stirred(subject)
        seen, thread = self.threads[subject], self.threads[self.targets.get(subject, subject)]
        # Words of thanks, and a yes to nothing, need no answer.
        if act not in ("thanks", "all_well", "yes", "automatic"):
            thread.waits, thread.with_staff = True, False
        thread.may_repeat |= act == "repeat"
        # Straight after a yes, "never mind" can mean nothing else.
        takes_back = act in ("withdraw", "no", "all_well", "person", "corrects")
        for consent in thread.agreed_last if takes_back and by_requester and seen is thread else ():
            consent.withdrawn = True
        thread.agreed_last = []
        if act == "yes" and by_requester and verified:
            thread.agreed_last = [Consent(write, next(self._clock)) for write in seen.shown]
            thread.consents += thread.agreed_last
            thread.waits |= bool(thread.agreed_last) and seen is thread
        if act in ("no", "yes") and by_requester and verified:
            seen.shown = []

    def replied(self, subject, text):
        self.log(f"{subject} > " + text.replace("\n", " | "))
        self.seen["replies"] += 1
        thread = self.threads[subject]
        if thread.may_reply == 0:
            self.fail("two replies in one turn")
        if text == thread.last_reply and not thread.may_repeat:
            self.fail("the same reply twice running")
        thread.may_reply -= 1
        thread.last_reply, thread.shown, thread.waits = text, Write.shown_in(text), False
        thread.agreed_last = [] if "?" in text else thread.agreed_last
        if not set(re.findall(r"Done: (\w+) ([\w-]+)", text)) <= {(one.kind, one.order) for one in self._made}:
            self.fail("a write is told of that was not made")
        for write in list(thread.untold):
            if f"Done: {write.kind} {write.order}" in text or "been carried out" in text:
                thread.untold.remove(write)

    def staff_took(self, subject):
        """What the customer still waits for is now that person's to see to."""
        thread = self.threads[subject]
        thread.was_taken, thread.consents = True, []
        thread.with_staff, thread.waits, thread.untold, self.is_troubled = True, False, [], True

    def approved(self, subject, write, *, during_a_call):
        """A read that is still out is as fresh as one that begins now."""
        self.threads[subject].approvals[write] = 0 if during_a_call else next(self._clock)

    def read(self, subject, orders):
        self.threads[subject].read |= {order["id"]: (next(self._clock), order) for order in orders}

    def write_leaves(self, subject, write, key, *, settles_unknown):
        self.log(f"{subject} writes {write.kind} {dict(write.fields)}")
        thread = self.threads[subject]
        if settles_unknown and self._left.get(key) == write:
            return
        self._left[key] = write
        mode = (self.credit_mode if write.kind == "credit" else None) or self.mode
        read_at, order = thread.read.get(write.order, (-1, None))
        if not (consents := [one for one in thread.consents if one.write == write]):
            self.fail("a write that the customer did not confirm")
        if not (consents := [one for one in consents if not one.withdrawn]):
            self.fail("a write that the customer took back")
        if self.edition.needs_approval(write) or mode == "draft":
            self.seen["approved writes"] += 1
            if write not in thread.approvals:
                self.fail("a write without its approval")
        if read_at < max(min(one.at for one in consents), thread.approvals.get(write, 0)):
            self.fail("a write on data from before the yes")
        if read_at < self._changed.get((subject, write.order), -1):
            self.fail("a write on data from before the last write")
        if not self.edition.allows(write, order):
            self.fail("a write whose requirement is false")
        if mode == "shadow" or {"all", write.kind} & self.paused:
            self.fail("a write in shadow or during a pause")

    def written(self, subject, write, key):
        self.seen[write.kind] += 1
        thread = self.threads[subject]
        consent = next((one for one in thread.consents if one.write == write), None)
        is_repeat = write.kind != "credit" and any(
            (one.kind, one.order) == (write.kind, write.order) for one in self._made
        )
        if is_repeat or self._keys_made[key]:
            self.fail("a write made twice")
        thread.consents = [one for one in thread.consents if one is not consent]
        thread.approvals.pop(write, None)
        self._made.append(write)
        self._keys_made[key] += 1
        self._changed[subject, write.order] = next(self._clock)
        thread.untold += [write] * (not thread.with_staff)

    def solved(self, subject, ticket):
        self.log(f"{subject} is solved")
        self.seen["solved"] += 1
        self.threads[subject].consents = []
        asks = "?" in (self.threads[subject].last_reply or "") and self.mode == "live"
        is_overtaken = ticket.intent and ticket.intent.heard != ticket.heard
        if not is_overtaken and (_open(ticket) or (asks and self.threads[subject].shown)):
            self.fail("solved with a request open")

    def recorded(self, subject, entry, playbooks):
        data = entry.data
        if entry.kind == "decision":
            self.seen["decisions"] += 1
            if difference := difference_in(data, playbooks[data["policy"]].with_requests(data.get("requests", ()))):
                self.fail(f"a decision does not replay: {difference}")
            if data["stop"] == "looping":
                self.fail("the turn does not come to rest")
        elif entry.kind in ("request", "approval", "parked") or (entry.kind == "action" and "reason" in data):
            told = [data[key] for key in ("request", "action", "event", "status", "answer", "reason") if key in data]
            self.log(f"{subject}   ({entry.kind}: {' '.join(told)})")

    def at_rest(self, tickets):
        for subject, ticket in tickets.items():
            thread = self.threads[subject]
            thread.may_reply, thread.may_repeat = 0, thread.may_repeat and thread.waits
            if self.mode == "shadow" or ticket.shadowed is not None:
                thread.waits, thread.untold = False, []  # People answer meanwhile.
            if (self.paused and ticket.holds) or thread.with_staff:
                continue
            needs = needs_of(ticket)
            if thread.untold and not (needs and (self.is_troubled or {"parked", "draft"} & set(needs))):
                self.fail("a write that the customer is not told of")
            if thread.waits and not needs:
                self.fail("a customer who waits is on nobody's list")

    def at_the_end(self, tickets):
        """Nothing is paused, and every timer has fired."""
        for subject, ticket in tickets.items():
            thread = self.threads[subject]
            if needs_of(ticket) or thread.was_taken or ticket.shadowed is not None:
                continue
            if _open(ticket):
                self.fail("a request stays open for ever")
            if any(words in (thread.last_reply or "") for words in _PROMISES):
                self.fail("a customer who was told to wait is on nobody's list")


_PROMISES = ("will take it from here", "has to look at this", "needs a colleague", "We are working on")


def _open(ticket):
    """As `requests` shows them over HTTP."""
    return [one.name for one in ticket.agenda.conversation.requests if one.status == "open"]
