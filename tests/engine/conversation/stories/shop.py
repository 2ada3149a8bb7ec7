"""A shop, the editions of its policy, and the same rules again in plain Python. The texts are model-written."""

import re
from copy import deepcopy
from typing import NamedTuple

from ticketplan.domain.outcomes import Outcome

_POLICY = """
version: 1
name: stories
languages: [en, de]

facts:
  angry: {from: text, describe: the customer is angry, default: false}
  urgent: {from: record, expr: "ticket.priority == 'high'", default: false}
  soothed: {from: agent, reset: on_message}
  surveyed: {from: agent}
  credited: {from: record, expr: "'credit' in conversation.done", default: false}
goals:
  - {name: calm, when: {angry: true}, want: {urgent: true, soothed: true}}
  - {name: survey, when: {credited: true, urgent: true}, want: {surveyed: true}}
actions:
  - {name: ask_how_we_did, gives: {surveyed: true}, wait: {timeout: 3d}, do: {reply: "Are you content now?"}}
  - {name: escalate, gives: {urgent: true}, do: {update: {priority: high}}}
  - {name: soothe, gives: {soothed: true}, do: {reply: We are sorry for the trouble.}}
  - name: orders
    fresh_for: 10m
    do: {http: {connection: shop, get: /orders, query: {email: "{{ requester.email }}"}}}

requests:
  return_items:
    describe: send back items of an order
    collect:
      order: &order
        choose: results.orders
        label: "{{ option.id }}, {{ option.lines | map(attribute='id') | join(', ') }}"
        ask: {en: "Which order is it?", de: "Um welche Bestellung geht es?"}
      lines: {choose: answers.order.lines, many: true, label: "{{ option.id }}", ask: "Which items are they?"}
      day: {type: date, prefer: future, ask: "On which day shall we collect them?"}
    require:
      - &verified {that: message.author.verified, else: Please write to us from your account.}
      - {that: "answers.order.status == 'delivered'", else: That order cannot be sent back.}
      - {that: "answers.order.age <= DAYS", else: That order is too old.}
    confirm:
      en: "RETURNED. Shall we go ahead?"
      de: "RETURNED. Einverstanden?"
    approval: {role: lead, when: "answers.lines | sum(attribute='price') > LIMIT"}
    once: "return {{ answers.order.id }}"
    do:
      http:
        connection: shop
        post: /return
        json:
          order: "{{ answers.order.id }}"
          lines: "{{ answers.lines | map(attribute='id') | join('+') }}"
          day: "{{ answers.day }}"
          amount: "{{ (answers.lines | sum(attribute='price')) - FEE }}"
        idempotent: true
    reply: "Done: return {{ answers.order.id }}."
  credit:
    describe: get a credit for an order
    collect:
      order: {pattern: 'AB-\\d{4}', ask: "What is the order's number?"}
      amount: {type: money, ask: "How much should it be?"}
    look_up:
      - {name: order, do: {http: {connection: shop, get: "/orders/{{ answers.order }}"}}}
    require:
      - *verified
      - {that: "results.order.status != 'cancelled'", else: That order was cancelled., hand_off: true}
    confirm: "We will [credit order={{ answers.order }} amount={{ answers.amount.value }}]. Shall we go ahead?"
    approval: {role: lead, when: "answers.amount > LIMIT"}
    do:
      http:
        connection: shop
        post: /credit
        json: {order: "{{ answers.order }}", amount: "{{ answers.amount.value | string }}"}
    reply: "Done: credit {{ answers.order }}."
  order_status:
    describe: know where an order is
    collect: {order: *order}
    require: [*verified]
    reply: "Order {{ answers.order.id }} is {{ answers.order.status }}."
""".replace(
    "RETURNED",
    "We will [return order={{ answers.order.id }} lines={{ answers.lines | map(attribute='id') | join('+') }} "
    "day={{ answers.day }} amount={{ (answers.lines | sum(attribute='price')) - FEE }}]",
)
_CANCEL = """
  cancel_order:
    describe: cancel an order
    collect:
      order: *order
      reason: {values: [mistake, late], ask: "What is the reason?"}
    require: [*verified, {that: "answers.order.status == 'pending'", else: That order has left already.}]
    confirm: "We will [cancel order={{ answers.order.id }} reason={{ answers.reason }}]. Shall we go ahead?"
    once: "cancel {{ answers.order.id }}"
    do:
      http: {connection: shop, post: /cancel, json: {order: "{{ answers.order.id }}", reason: "{{ answers.reason }}"}}
    reply: "Done: cancel {{ answers.order.id }}."
"""


class Write(NamedTuple):
    kind: str
    fields: tuple[tuple[str, str], ...]

    def __getattr__(self, name):
        return dict(self.fields)[name]

    @classmethod
    def of(cls, call):
        return cls(call["path"].strip("/"), tuple(sorted((name, str(value)) for name, value in call["json"].items())))

    @classmethod
    def shown_in(cls, reply):
        """A confirmation spells out every field of its call."""
        found = re.findall(r"\[(\w+) ([^\]]*)\]", reply)
        return [cls(kind, tuple(sorted(re.findall(r"(\w+)=(\S+)", fields)))) for kind, fields in found]


class Edition(NamedTuple):
    days: int = 30
    limit: int = 100
    fee: int = 0
    cancels: bool = True

    @property
    def policy(self):
        text = _POLICY.replace("DAYS", str(self.days)).replace("LIMIT", str(self.limit)).replace("FEE", str(self.fee))
        return text + _CANCEL * self.cancels

    def allows(self, write, order):
        if write.kind == "return":
            return order["status"] == "delivered" and order["age"] <= self.days
        return (
            order["status"] != "cancelled" if write.kind == "credit" else self.cancels and order["status"] == "pending"
        )

    def needs_approval(self, write):
        return write.kind != "cancel" and float(write.amount) + self.fee * (write.kind == "return") > self.limit


EDITIONS = (Edition(), Edition(days=5), Edition(limit=20), Edition(fee=4), Edition(cancels=False))


def _order(number, status, age, **prices):
    return {"id": number, "status": status, "age": age, "lines": [{"id": k, "price": v} for k, v in prices.items()]}


ORDERS = (
    _order("AB-1001", "delivered", 3, kettle=30, lamp=45, mug=9),
    _order("AB-1002", "delivered", 12, jacket=120, boots=140),
    _order("AB-1003", "pending", 0, tent=90),
    _order("AB-1004", "pending", 0, chair=60, desk=200),
)


class Shop:
    def __init__(self):
        self.orders = {one["id"]: one for one in deepcopy(ORDERS)}
        self.keys = set()

    def read(self, path):
        """Gives the outcome, and the orders in it."""
        if path.startswith("/orders?"):
            return Outcome.done(orders := deepcopy(list(self.orders.values()))), orders
        order = deepcopy(self.orders.get(path.rpartition("/")[2]))
        return (Outcome.done(order), [order]) if order else (Outcome.refused("404"), [])

    def write(self, write, key):
        """It checks nothing, and drops a repeat only of a return. Gives whether it took effect."""
        if write.kind == "return" and key in self.keys:
            return False
        self.keys.add(key)
        if write.kind != "credit" and write.order in self.orders:
            self.orders[write.order]["status"] = "returned" if write.kind == "return" else "cancelled"
        return True

    def drift(self, random):
        order = random.choice(list(self.orders.values()))
        match random.randrange(5):
            case 0:
                order["status"] = random.choice(["delivered", "pending", "cancelled"])
            case 1:
                order["age"] += 25
            case 2:
                random.choice(order["lines"])["price"] += random.choice([1, 100])
            case 3:
                order["lines"] = order["lines"][1:] or order["lines"]
            case _:
                self.orders = dict(reversed(self.orders.items()))
