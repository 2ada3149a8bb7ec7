"""A refund policy, and events for it. Its texts name their own facts, as in "#refund AB-123456"."""

import itertools
import json
from datetime import UTC, datetime, timedelta
from functools import cache

from ticketplan.actions.registry import installed_kinds
from ticketplan.planner.policy.parser import parse_policy

SHOP = r"""
version: 1
name: refunds
facts:
  intent: {from: text, values: [refund, delivery, other], default: other, sticky: true}
  angry: {from: text, default: false}
  tier: {from: record, values: [free, pro], expr: requester.tier, default: free}
  has_order_id: {from: record, expr: details.order_id is defined}
  order_is_theirs:
    from: record
    expr: message.author.verified and results.look_up_order.email == message.author.email
  escalated: {from: record, expr: ticket.priority == 'urgent'}
  noted: {from: agent}
  tracked: {from: agent, reset: on_message}
  refunded: {from: agent, per: order_id}
  refund_confirmed: {from: agent, per: order_id}
details:
  order_id: {pattern: '[A-Z]{2}-\d{6}'}
goals:
  - {name: escalate, when: {angry: true}, want: {escalated: true, noted: true}}
  - {name: settle_refund, when: {intent: refund}, want: {refund_confirmed: true}}
  - {name: track, when: {intent: delivery}, want: {tracked: true}}
actions:
  - name: escalate
    needs: {escalated: false}
    gives: {escalated: true}
    do: {update: {priority: urgent, team: escalations}}
  - name: note_why
    needs: {escalated: true}
    gives: {noted: true}
    do: {note: {text: "An angry {{ facts.tier }} customer."}}
  - name: send_tracking
    gives: {tracked: true}
    do: {reply: {text: "It is on its way."}}
  - name: look_up_order
    needs: {has_order_id: true}
    gives: {order_is_theirs: true}
    fresh_for: 10m
    timeout: 2s
    retry: {attempts: 3, backoff: 100ms}
    do: {http: {connection: shop, get: "/orders/{{ details.order_id }}", keep: [email, total]}}
  - name: refund
    needs: {order_is_theirs: true, refunded: false}
    gives: {refunded: true}
    once: "refund {{ details.order_id }}"
    timeout: 2s
    retry: {attempts: 3, backoff: 100ms}
    do: {http: {connection: shop, post: /refunds, json: {order: "{{ details.order_id }}"}, idempotent: true}}
  - name: confirm_refund
    needs: {refunded: true}
    gives: {refund_confirmed: true}
    do: {reply: {text: "We have refunded order {{ details.order_id }}.", status: solved}}
rules:
  - {name: only_their_own_orders, never: refund, when: {order_is_theirs: false}}
hand_off: {team: support}
"""

APPROVED_BY_A_LEAD = SHOP.replace("    once:", "    approval: {role: lead, expires: 2d}\n    once:")

EMAIL = "customer@example.test"
CUSTOMER = {"role": "customer", "id": "c-1", "email": EMAIL, "verified": True}
AGENT = {"role": "agent", "id": "a-1"}
REFUND = ["look_up_order", "refund", "confirm_refund"]

_START = datetime(2026, 3, 27, 15, tzinfo=UTC)
_numbers = itertools.count(1)


@cache
def policy(text=SHOP):
    return parse_policy(text, "policy.yaml", kinds=installed_kinds())


def changed(old, new, text=SHOP):
    assert old in text
    return text.replace(old, new)


def read_tags(text):
    """A stand-in model's answer."""
    if "#rubbish" in text:
        return {"intent": "world domination"}
    intent = next((intent for intent in ("refund", "delivery") if f"#{intent}" in text), "other")
    return {"intent": intent, "angry": "#angry" in text}


def event(kind, ticket, data, **envelope):
    """Each event is a second later than the one made before it."""
    number = next(_numbers)
    time = (_START + timedelta(seconds=number)).isoformat()
    base = {"specversion": "1.0", "id": f"e-{number}", "source": "shop", "subject": ticket, "time": time}
    return base | {"type": f"ticket.{kind}", "data": data} | envelope


def created(ticket, body, **data):
    return event("created", ticket, {"title": "Help", "body": body, "author": CUSTOMER} | data)


def message(ticket, body, **data):
    return event("message", ticket, {"body": body, "author": CUSTOMER} | data)


def updated(ticket, **data):
    return event("updated", ticket, data)


def now(*events):
    """Without their times, so that each counts from its arrival."""
    return [one | {"time": None} for one in events]


def customer(address):
    return {"role": "customer", "email": address, "verified": True}


def raw(item):
    return item if isinstance(item, bytes) else json.dumps(item).encode()


def write_events(path, *events):
    path.write_bytes(b"".join(raw(one) + b"\n" for one in events))
    return path
