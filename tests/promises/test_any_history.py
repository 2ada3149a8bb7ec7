"""The promises under seeded histories of every event, staff command, publication and erasure.

The account of who is unanswered is kept here, from what was sent and the public replies.
"""

import random
from collections import Counter
from contextlib import suppress

import pytest

from tests.promises.shops import LARGE, SMALL, accept_list, dated, dry_run
from tests.support.remote import DROP, Answer
from tests.support.shop import AGENT, CUSTOMER, changed, created, customer, event, message, updated
from ticketplan.audit.erasure.eraser import Eraser
from ticketplan.domain.errors import CheckError, UsageError
from ticketplan.domain.jobs import Queue
from ticketplan.domain.keys import key_of
from ticketplan.domain.needs import needs_of
from ticketplan.service.wakeups import wake_some

STEPS = 100
STOCK = "Thank you for your message."
ZOE = customer("zoe@example.test")
TEXTS = ("Hello", "#delivery", "#angry", "#refund", f"#refund {SMALL}", f"#refund {LARGE}", SMALL, "#rubbish")
CLOCKS = ({},) * 6 + ({"hours": -1}, {"hours": 8}, {"days": -400})

PLAIN = changed("It is on its way.", STOCK, changed(", idempotent: true", "")).replace("100ms", "1ms")
PLAIN = changed('    once: "refund {{ details.order_id }}"\n', "", PLAIN)
POLICIES = (
    PLAIN,
    changed("    gives: {refunded: true}\n", "    gives: {refunded: true}\n    approval: {role: lead}\n", PLAIN),
    changed(
        "actions:\n",
        """actions:
  - name: ask
    needs: {has_order_id: false}
    gives: {has_order_id: true}
    wait: {for: customer}
    do: {reply: {text: Which order, status: pending}}
""",
        changed(f'"{STOCK}"', '"It is on its way.", counts_as_response: true', PLAIN),
    ),
)


class History:
    def __init__(self, bench, shop, seed):
        self.bench, self.shop, self.random = bench, shop, random.Random(seed)
        self.open, self.made, self.log = [], 0, []
        self.waiting = {}
        """By ticket: how many real answers the agent had given when its customer last wrote."""
        self.targets = {}

    def step(self):
        name = self.random.choice(self.open) if self.open else None
        moves = [self.create] * (2 if len(self.open) < 4 else 0)
        if name:
            moves += [self.write] * 5 + [self.staff_command] * 7 + [self.staff_event] * 2
            moves += [self.merge, self.publish, self.erase, self.control, self.machine, self.dry]
        move = self.random.choice(moves)
        self.log.append((move.__name__, name, move(name)))
        # Often the next thing happens in the middle of a plan.
        for _ in range(self.random.choice((0, 1, 2, 100))):
            if queue := next((queue for queue in Queue if self.bench.broker.depth(queue)), None):
                self.bench.turn(queue)

    def create(self, _):
        self.made += 1
        self.open.append(name := f"T{self.made}")
        return self.say(name, created(name, self.random.choice(TEXTS), cc=[ZOE["email"]]))

    def write(self, name):
        author = self.random.choice((CUSTOMER,) * 4 + (ZOE, CUSTOMER | {"verified": False}, customer("x@example.test")))
        to = self.random.choice([name, *(old for old in self.targets if self.target_of(old) == name)])
        return self.say(name, message(to, self.random.choice(TEXTS), author=author))

    def say(self, name, said):
        said = dated(said, **self.random.choice(CLOCKS))
        if self.random.random() < 0.2:
            accept_list(self.bench, said)
            self.bench.ingest()
        else:
            self.bench.ingest(said)
        self.waiting[name] = self.answers(name)
        return said

    def staff_event(self, name):
        reply, solving = message(name, "Here you are.", author=AGENT), updated(name, status="solved", author=AGENT)
        others = (message(name, "Hm.", author=AGENT, public=False), updated(name, assignee="pat", author=AGENT))
        sent = self.random.choice((reply, solving, updated(name, status="closed", author=AGENT), *others))
        self.bench.ingest(dated(sent, **self.random.choice(CLOCKS)))
        if sent not in others:
            self.waiting.pop(name, None)
        return sent

    def staff_command(self, name):
        staff, ticket = self.bench.staff(self.random.choice("ab"), name, "lead"), self.bench.ticket(name)
        approval = next((one.id for one in ticket.approvals.values()), "none")
        commands = {
            "take over": staff.take_over,
            "hand back": staff.hand_back,
            "hand back again": staff.hand_back,
            "cancel": staff.cancel,
            "correct": lambda: staff.correct({"intent": self.random.choice(("refund", "delivery", "other"))}),
            "answer": lambda: staff.answer_approval(approval, granted=self.random.random() < 0.6),
            "send": staff.send_draft,
            "retry": staff.retry_parked,
            "resolve": lambda: staff.resolve_parked(done=ticket.intent and self.was_paid(ticket.intent)),
            "mark": lambda: staff.mark_answered() or self.waiting.pop(name, None),
        }
        needed = [{"approval": "answer", "draft": "send", "parked": "resolve"}.get(need) for need in needs_of(ticket)]
        chosen = self.random.choice([*commands, *filter(None, needed * 8)])
        with suppress(CheckError, UsageError):
            commands[chosen]()
        return chosen

    def was_paid(self, intent):
        return any(post.headers["Idempotency-Key"].strip('"') == intent.key for post in self.shop.posts())

    def merge(self, name):
        if (into := self.random.choice(self.open)) != name:
            is_waiting = self.is_waiting(name)
            self.bench.ingest(dated(event("merged", name, {"into": into, "author": AGENT})))
            self.open.remove(name)
            self.targets[name] = into
            self.waiting.pop(name, None)
            if is_waiting:
                self.waiting[into] = self.answers(into)
        return into

    def target_of(self, name):
        return self.target_of(self.targets[name]) if name in self.targets else name

    def publish(self, _):
        self.bench.publish_policy(POLICIES[number := self.random.randrange(len(POLICIES))])
        wake_some(self.bench.uow_factory, self.bench.name)
        return number

    def erase(self, name):
        eraser, whom = Eraser(self.bench.database, self.bench.name, "dpo", "asked"), self.random.random() < 0.5
        waiting = [one for one in self.waiting if self.is_waiting(one)]
        if whom:
            list(eraser.customer(ZOE["email"]))
        else:
            list(eraser.ticket(name))
        self.waiting = {one: self.answers(one) for one in waiting if whom or one != name}
        return whom

    def control(self, _):
        mode = self.random.choice(("live", "live", "live", "draft", "shadow"))
        self.bench.controls.set_mode(mode)
        with suppress(CheckError):
            self.random.choice((self.bench.controls.pause, *[self.bench.controls.resume] * 3))()
        fault = self.random.choice((None, None, DROP, Answer(400)))
        self.shop.fault = lambda sent: (
            sent.method == "POST" and fault and (fault != DROP or self.shop.serve(sent)) and fault
        )
        return mode, fault

    def machine(self, name):
        bounce = message(name, "", author={"role": "system"}, bounces=[{"address": "a@b.test", "permanent": False}])
        sent = self.random.choice((bounce, message(name, "I am away.", automatic=True), updated(name, tags=["a"])))
        self.bench.ingest(dated(sent))
        return sent

    def dry(self, name):
        self.bench.ingest(dated(updated(name, status="solved", author=AGENT)), run=dry_run(self.bench))

    def answers(self, name):
        return sum(reply != STOCK for reply in self.bench.replies(name))

    def is_waiting(self, name):
        return name in self.waiting and self.answers(name) <= self.waiting[name]

    def forgotten(self):
        seen = "SELECT needs_person OR EXISTS (SELECT FROM work WHERE ticket_id = t.id) FROM tickets t"
        return [
            name
            for name in self.waiting
            if self.is_waiting(name) and self.bench.sql(f"{seen} WHERE id = %s", [key_of("shop", name)]) != [(True,)]
        ]


def play(bench, shop, seed):
    """Gives the first customer who was forgotten, with what led to it."""
    history = History(bench, shop, seed)
    bench.publish_policy(PLAIN)
    for _ in range(STEPS):
        history.step()
        if forgotten := history.forgotten():
            return forgotten, [entry for entry in history.log if entry[1] in (None, *forgotten)][-12:]
    return None


@pytest.mark.parametrize("seed", range(6))
def test_no_history_forgets_a_customer_or_pays_an_order_twice(bench, shop, seed):
    assert play(bench, shop, seed) is None

    assert max(Counter(shop.refunds).values(), default=0) <= 1
    with bench.transaction() as transaction:
        assert transaction.row("backlog.forgotten").tickets == 0
    bench.assert_log_is_sound()


def test_such_a_history_does_find_a_forgotten_customer_when_the_unanswered_are_not_listed(bench, shop, monkeypatch):
    monkeypatch.setattr("ticketplan.domain.needs._is_left_waiting", lambda _: False)

    assert play(bench, shop, seed=0) is not None
