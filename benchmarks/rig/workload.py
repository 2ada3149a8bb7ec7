"""The tickets and the policy: an event, a reading, a plan and four updates, each of which needs the one before."""

import json
import os

from ticketplan.actions.registry import installed_kinds
from ticketplan.planner.policy.parser import parse_policy

ORDER_ID = r"[A-Z]{2}-\d{6}"
TEXT = "My parcel has not come, and the tracking page has said the same for a week. Where is order AB-123456? " * 3
STEPS = 7
UPDATES = {
    "route": {"team": "delivery"},
    "raise_priority": {"priority": "high"},
    "tag": {"tags": ["late"]},
    "open": {"status": "open"},
}

_FACTS = {
    "routed": "ticket.team == 'delivery'",
    "raised": "ticket.priority == 'high'",
    "tagged": "'late' in ticket.tags",
    "opened": "ticket.status == 'open'",
}


def document():
    """Its one detail has a pattern, so the NLP service has something to read and needs no model."""
    facts = {"has_order": "details.order_id is defined"} | _FACTS
    chain = zip(UPDATES.items(), facts, _FACTS, strict=False)
    return {
        "version": 1,
        "name": "benchmark",
        "facts": {name: {"from": "record", "expr": expr, "default": False} for name, expr in facts.items()},
        "details": {"order_id": {"pattern": ORDER_ID}},
        "goals": [{"name": "triage", "when": {"has_order": True}, "want": {"opened": True}}],
        "actions": [
            {"name": name, "needs": {needs: True}, "gives": {gives: True}, "do": {"update": update}}
            for (name, update), needs, gives in chain
        ],
    }


def policy(written=None):
    return parse_policy(json.dumps(written or document()), "policy", kinds=installed_kinds())


def event(text=TEXT):
    """A new ticket from a new customer. Gives its id and the event."""
    name = os.urandom(12).hex()
    data = {"title": "Parcel late", "body": text, "author": {"role": "customer", "email": f"{name}@example.test"}}
    envelope = {"specversion": "1.0", "id": name, "source": "shop", "subject": name, "type": "ticket.created"}
    return name, json.dumps(envelope | {"data": data}).encode()
