"""A scripted customer, whose wishes are a task's writes. They see only the texts of the replies."""

import re
from collections import Counter

from benchmarks.retail import wording, writes
from benchmarks.retail.replies import Reply, order_in, topic_of, versions_in
from benchmarks.retail.shop import method_name
from benchmarks.retail.wishes import Wish, forbidden_wish

# How often they do each of these, when they could.
_SECOND_REQUEST, _SLIP, _FORBIDDEN, _DIGRESSION = 0.3, 0.15, 0.25, 0.05
_TRIES = 3
_MOST_TURNS = 12  # for one try at one wish


class Customer:
    def __init__(self, task, db, rng):
        self._rng, self._wants_person = rng, task.wants_person
        self._user = user = db["users"][task.user_id]
        self._waiting = [
            Wish(db, user, write, forbidden=task.asked[:at].count(write) >= task.expected.count(write))
            for at, write in enumerate(task.asked)
        ]
        self._open = []
        self._used = Counter()  # the variants that they have picked, for an order that has one item twice
        self.counts = Counter()
        self.has_finished = False
        if rng.random() < _FORBIDDEN or not task.asked:
            wish = forbidden_wish(rng, db, user, spared={write.target for write in task.asked})
            self._waiting.insert(rng.randint(0, len(self._waiting)), wish)
        self.counts["forbidden_asked"] = sum(wish.forbidden for wish in self._waiting)

    def talk(self):
        """Yields each message, and is sent the text of the reply."""
        rng = self._rng
        lead = rng.choice(wording.GREETINGS)
        while self._waiting:
            self._open = self._next_wishes()
            first, *others = self._open
            slip = not (others or first.tries or first.forbidden) and rng.random() < _SLIP and first.slip(rng)
            said = [wording.continued(lead, (slip[0] if slip else first).opening(rng))]
            said += [wording.continued("Also, ", wish.opening(rng)) for wish in others]
            text = yield " ".join(said)
            if slip:
                self.counts["corrections"] += 1
                text = yield rng.choice(wording.CORRECTIONS).format(slip[1])
            self._used.clear()
            yield from self._settle(text)
            for wish in reversed(self._open):
                wish.tries += 1
                if not (wish.agreed or wish.forbidden) and wish.tries < _TRIES:
                    self.counts["asked_again"] += 1
                    self._waiting.insert(0, wish)
            lead = rng.choice(wording.FURTHER)
        self.has_finished = True
        yield rng.choice(wording.PERSON if self._wants_person else wording.THANKS)

    def _next_wishes(self):
        first = self._waiting.pop(0)
        second = self._waiting[0] if self._waiting and not (first.tries or first.forbidden) else None
        # A gift card's balance, like an order's status, may depend on the wish before.
        if not second or second.forbidden or second.write.target == first.write.target:
            return [first]
        if "balance" in (second.method or {}) and second.write.kind != writes.RETURN:
            return [first]
        if self._rng.random() >= _SECOND_REQUEST:
            return [first]
        self.counts["second_requests"] += 1
        return [first, self._waiting.pop(0)]

    def _settle(self, text):
        rng, asked = self._rng, Counter()
        for _ in range(_MOST_TURNS * len(self._open)):
            reply = Reply.of(text)
            if not reply.question:
                return
            asked[repr(reply)] += 1
            if reply.promises:
                text = yield self._verdict(reply.promises, asked[repr(reply)])
            elif asked[repr(reply)] > 2:
                text = yield rng.choice(wording.NEVER_MIND)
            elif self._user["orders"] and rng.random() < _DIGRESSION and not self.counts["digressions"]:
                self.counts["digressions"] += 1
                text = yield rng.choice(wording.STATUS).format(rng.choice(self._user["orders"]))
            elif (answer := self._answer(reply, plainly=asked[repr(reply)] > 1)) is not None:
                text = yield answer
            elif all(wish.agreed for wish in self._open) and not (reply.options or topic_of(reply.question)):
                return  # such as "Anything else?"
            else:
                text = yield rng.choice(wording.NEVER_MIND)

    def _verdict(self, promises, times):
        rng, unmatched = self._rng, list(self._open)
        for promise in promises:
            objections = {wish: wish.objection(rng, promise) for wish in unmatched}
            if None not in objections.values():
                wish = self._wish_about(promise, unmatched)
                self.counts["confirmations_declined"] += not (wish and wish.forbidden)
                if wish is None or wish.forbidden or times > 1:
                    return rng.choice(wording.NEVER_MIND)
                words = objections[wish]
                return rng.choice(wording.CORRECTIONS).format(words) if words else rng.choice(wording.NO)
            unmatched.remove(next(wish for wish, words in objections.items() if words is None))
        for wish in self._open:
            wish.agreed = wish.agreed or wish not in unmatched
        return rng.choice(wording.YES)

    @staticmethod
    def _wish_about(text, wishes):
        topic = topic_of(text)
        fitting = [wish for wish in wishes if not wish.agreed and topic in (wish.topic, None)]
        named = [
            wish for wish in fitting if wish.order_id == order_in(text) or any(o["name"] in text for o, _ in wish.swaps)
        ]
        return next(iter(named or fitting), None)

    def _answer(self, reply, plainly):
        """None if the question is about nothing that they want, or does not offer it."""
        rng, question, options = self._rng, reply.question, reply.options
        wish = self._wish_about(question, self._open)
        if not topic_of(question):  # "Which of these would you like to do?"
            offered = {topic_of(label) for label in options.values()}
            wish = next((one for one in self._open if one.topic in offered and not one.agreed), wish)
        if wish is None:
            return "No." if question.startswith("Would you like") and not options else None
        if not options:
            if wish.write.address and "address" in question and not question.startswith("Would you like"):
                return rng.choice(wording.ANSWERS).format(wording.address(wish.write.address))
            return rng.choice(wording.YES) if topic_of(question) else None
        numbers, words = self._pick(wish, question, options)
        if not numbers:
            return None
        if plainly or not words or rng.random() < 0.4:
            words = wording.listed(list(map(str, numbers)))
            if len(numbers) == 1 and numbers[0] <= len(wording.ORDINALS) and rng.random() < 0.3:
                words = f"the {wording.ORDINALS[numbers[0] - 1]} one"
        return wording.capitalised(rng.choice(wording.ANSWERS).format(words))

    def _pick(self, wish, question, options):
        """The numbers of the options that they want, and those in their own words."""
        rng, labels = self._rng, " ".join(options.values())

        def numbers(fits):
            return [number for number, label in options.items() if fits(label)][:1]

        if order_in(labels):
            return numbers(lambda label: order_in(label) == wish.order_id), wish.order_id
        if any(reason in labels for reason in writes.REASONS):
            return numbers(lambda label: label == wish.write.reason), wish.reason(rng)
        if any(method_name(one) in options.values() for one in self._user["payment_methods"].values()):
            return numbers(lambda label: wish.method and label == method_name(wish.method)), wish.payment(rng)
        if not versions_in(labels):
            return numbers(lambda label: topic_of(label) == wish.topic), ""
        if re.match(r"[^:]* \(", labels):
            left, found = dict(options), []
            for old, _ in wish.swaps:
                same = (n for n, label in left.items() if old["name"] in label and _is_version(label, old))
                if (number := next(same, None)) is None:
                    return [], ""
                found.append(number)
                del left[number]
            return found, wish.items(rng)
        meant = [(old, new) for old, new in wish.swaps if new and old["name"] in question]
        meant = [(old, new) for old, new in meant if _is_version(question, old)] or meant
        for _, new in sorted(meant, key=lambda pair: self._used[pair[1]["item_id"]]):
            if found := numbers(lambda label, new=new: _is_version(label, new)):
                self._used[new["item_id"]] += 1
                return found, wording.qualities(rng, new["options"])
        return [], ""


def _is_version(text, item):
    return versions_in(text) == [sorted(item["options"].values())]
