"""The problems of the planner benchmark."""

import json
import random
from typing import Any

from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.parser import parse_policy
from ticketplan.planner.policy.values import Value
from ticketplan.planner.search.planner import Planner

SUPPORT_DESK = """
version: 1
name: support desk
details:
  order_id: {pattern: '[A-Z]{2}-\\d{6}'}
facts:
  intent: {from: text, values: [refund, delivery, defect, billing, account, other], default: other}
  urgency: {from: text, values: [low, medium, high]}
  sentiment: {from: text, values: [calm, concerned, angry]}
  product_line: {from: text, values: [phones, laptops, audio, software]}
  threatens_to_leave: {from: text}
  tier: {from: record, values: [free, pro, enterprise], expr: requester.tier, default: free}
  late: {from: record, expr: sla.first_response == 'breached'}
  small_order: {from: record, expr: results.look_up_order.total < 100}
  has_order_id: {from: record, expr: details.order_id is defined, default: false}
  verified: {from: record, expr: message.author.verified, default: false}
  order_is_theirs: {from: record, expr: results.look_up_order.email == message.author.email, default: false}
  escalated: {from: record, expr: ticket.priority == 'urgent', default: false}
  team: {from: record, values: [triage, hardware, software, accounts], expr: ticket.team, default: triage}
  account_loaded: {from: agent}
  summarised: {from: agent, reset: on_message}
  acknowledged: {from: agent, reset: on_message}
  apologised: {from: agent}
  manager_told: {from: agent}
  return_opened: {from: agent, per: order_id}
  refunded: {from: agent, per: order_id}
  refund_confirmed: {from: agent, per: order_id}
  offer_made: {from: agent}
  retained: {from: agent}
  crm_updated: {from: agent}
  followed_up: {from: agent}
goals:
  - {name: escalate, when: [{urgency: high, tier: {not: free}}, {late: true}], want: {escalated: true}}
  - {name: acknowledge, want: {acknowledged: true}}
  - {name: route, when: {intent: {not: other}}, want: {team: {not: triage}}}
  - {name: calm_down, when: {sentiment: [concerned, angry]}, want: {apologised: true}}
  - {name: settle_refund, when: {intent: [refund, defect]}, want: {refund_confirmed: true}}
  - {name: keep_customer, when: {threatens_to_leave: true}, want: {retained: true}}
  - {name: inform_manager, when: {tier: [pro, enterprise], sentiment: angry}, want: {manager_told: true}}
  - {name: follow_up, when: {urgency: {not: low}}, want: {followed_up: true, crm_updated: true}}
actions:
  - {name: summarise, needs: {summarised: false}, gives: {summarised: true}, cost: 1.5}
  - {name: escalate_with_summary, needs: {escalated: false, summarised: true}, gives: {escalated: true}}
  - {name: page_on_call, needs: {tier: enterprise}, gives: {escalated: true, manager_told: true}, cost: 3}
  - {name: escalate_bare, needs: {escalated: false}, gives: {escalated: true}, cost: 3}
  - {name: mail_manager, needs: {summarised: true}, gives: {manager_told: true}}
  - {name: send_receipt, needs: {sentiment: calm}, gives: {acknowledged: true}, cost: 0.5}
  - {name: greet_by_name, gives: {acknowledged: true}}
  - {name: apologise, needs: {acknowledged: true, apologised: false}, gives: {apologised: true}}
  - {name: greet_and_apologise, needs: {late: true}, gives: {acknowledged: true, apologised: true}, cost: 1.5}
  - {name: to_hardware, needs: {product_line: {not: software}}, gives: {team: hardware}}
  - {name: to_software, needs: {product_line: software}, gives: {team: software}}
  - {name: to_accounts, needs: {intent: [billing, account]}, gives: {team: accounts}, cost: 0.5}
  - {name: ask_for_order_id, needs: {has_order_id: false}, gives: {has_order_id: true}, cost: 4}
  - {name: find_last_order, needs: {tier: {not: free}, verified: true}, gives: {has_order_id: true}, cost: 2}
  - {name: send_sign_in_link, needs: {verified: false}, gives: {verified: true}, cost: 3}
  - {name: look_up_order, needs: {has_order_id: true, verified: true}, gives: {order_is_theirs: true}}
  - name: open_return
    needs: {order_is_theirs: true, product_line: {not: software}}
    gives: {return_opened: true}
    cost: 2
  - name: refund_small
    needs: {order_is_theirs: true, small_order: true, refunded: false}
    gives: {refunded: true}
    cost: 3
  - {name: refund_return, needs: {return_opened: true, refunded: false}, gives: {refunded: true}, cost: 3}
  - name: refund_by_lead
    needs: {order_is_theirs: true, tier: {not: free}, refunded: false}
    gives: {refunded: true}
    cost: 7
    approval: {role: lead}
  - {name: confirm_refund, needs: {refunded: true}, gives: {refund_confirmed: true}}
  - {name: load_account, needs: {account_loaded: false}, gives: {account_loaded: true}}
  - {name: offer_voucher, needs: {offer_made: false}, gives: {offer_made: true}, cost: 4}
  - name: offer_upgrade
    needs: {account_loaded: true, tier: pro, offer_made: false}
    gives: {offer_made: true}
    cost: 2.5
  - {name: send_offer, needs: {offer_made: true}, gives: {retained: true}}
  - name: book_call
    needs: {account_loaded: true, tier: enterprise}
    gives: {retained: true, followed_up: true}
    cost: 5
  - {name: log_in_crm, needs: {account_loaded: true}, gives: {crm_updated: true}, cost: 0.5}
  - {name: log_stub_in_crm, needs: {tier: free}, gives: {crm_updated: true}}
  - {name: schedule_follow_up, needs: {crm_updated: true}, gives: {followed_up: true}}
  - {name: follow_up_by_hand, needs: {urgency: high}, gives: {followed_up: true}, cost: 0.8}
rules:
  - {name: small_refunds_only_their_own, never: refund_small, when: {order_is_theirs: false}}
  - {name: large_refunds_need_the_goods_back, never: refund_small, when: {small_order: false}}
  - {name: no_second_refund, never: refund_return, when: {refund_confirmed: true}}
  - {name: leads_approve_the_rest, never: refund_by_lead, unless_approved: true}
  - {name: no_refunds_by_lead_for_free, never: refund_by_lead, when: {tier: free}}
  - {name: confirm_only_what_was_paid, never: confirm_refund, when: {refunded: false}}
  - {name: upgrades_are_for_pro, never: offer_upgrade, when: {tier: [free, enterprise]}}
  - {name: one_offer, never: offer_voucher, when: {offer_made: true}}
"""


# Further needs, which tie all eight goals into one group.
TANGLES: dict[str, dict[str, Any]] = {
    "mail_manager": {"account_loaded": True},
    "greet_by_name": {"account_loaded": True},
    "find_last_order": {"account_loaded": True},
    "open_return": {"team": "hardware"},
    "refund_by_lead": {"escalated": True},
    "offer_voucher": {"apologised": True},
    "send_offer": {"verified": True},
    "book_call": {"manager_told": True},
    "log_in_crm": {"summarised": True},
    "schedule_follow_up": {"team": {"not": "triage"}, "acknowledged": True},
}


def support_desk() -> Policy:
    """25 facts, 30 actions, 8 goals and 8 rules. Goals share what they read, and three pairs also share steps."""
    return parse_policy(SUPPORT_DESK, "support desk")


def tangled_desk() -> Policy:
    """The same, but nothing can be searched apart."""
    data = json.loads(support_desk().canonical())
    for action in data["actions"]:
        action["needs"] = action.get("needs", {}) | TANGLES.get(action["name"], {})
    return Policy.model_validate(data)


def busy_tickets(policy: Policy, count: int) -> list[dict[str, Value | None]]:
    """New tickets, all different, on which every goal is active and can be kept."""
    rng, planner = random.Random(1), Planner(policy)
    tickets: list[dict[str, Value | None]] = []
    drawn = ("intent", "urgency", "product_line", "tier", "late", "small_order", "has_order_id", "verified")
    while len(tickets) < count:
        facts = policy.starting_facts() | {"sentiment": "angry", "threatens_to_leave": True}
        facts |= {name: rng.choice(policy.facts[name].values) for name in drawn}
        if facts not in tickets and len(planner.plan(facts).goals) == len(policy.goals):
            tickets.append(facts)
    return tickets


def shared_prerequisite(goals: int = 20) -> Policy:
    """Each goal has a cheap action that needs the one shared step, and a dearer one that does not."""
    facts: dict[str, Any] = {"identified": {"from": "agent"}}
    actions: list[dict[str, Any]] = [{"name": "identify", "gives": {"identified": True}, "cost": 3}]
    for number in range(goals):
        done = f"done_{number}"
        facts[done] = {"from": "agent"}
        needs = {"identified": True, done: False}
        actions.append({"name": f"do_{number}", "needs": needs, "gives": {done: True}, "cost": 1 + number % 3 / 2})
        actions.append({"name": f"work_around_{number}", "gives": {done: True}, "cost": 4})
    wanted = [{"name": f"goal_{number}", "want": {f"done_{number}": True}} for number in range(goals)]
    return Policy.model_validate({"version": 1, "name": "shared", "facts": facts, "goals": wanted, "actions": actions})


def many_requests(count: int = 50) -> Policy:
    """Each request collects four answers, checks two requirements, confirms and writes. All share one look-up."""
    facts: dict[str, Any] = {"verified": {"from": "record", "expr": "message.author.verified", "default": False}}
    policy: dict[str, Any] = {"version": 1, "name": "requests", "facts": facts, "goals": [], "actions": [], "rules": []}
    facts["orders.read"] = {"from": "record", "expr": "results.orders is defined"}
    policy["actions"].append({"name": "orders", "gives": {"orders.read": True}})
    for number in range(count):
        part = json.loads(json.dumps(_request()).replace("R.", f"request_{number}."))
        facts |= part.pop("facts")
        for section, entries in part.items():
            policy[section] += entries
    return Policy.model_validate(policy)


def _request() -> dict[str, Any]:
    record = {"from": "record", "expr": "requester.anything", "default": False}
    judged = record | {"values": ["pending", "met", "failed", "not_judgeable"], "default": "pending"}
    known, required = [f"R.slot_{slot}.known" for slot in range(4)], ["R.require.1", "R.require.2"]
    flags = ["R.open", "R.ready", "R.looked_up", "R.confirmed", "R.declined", "R.withdrawn", "R.large", "R.shown"]
    going = {"R.open": True, "R.withdrawn": False, "R.done": False}
    settled = going | dict.fromkeys(known, True) | dict.fromkeys(required, "met")
    write = {"needs": settled | {"R.confirmed": True, "verified": True}, "gives": {"R.done": True}}
    looked_up = {"R.looked_up": True, "R.ready": True}
    actions: dict[str, dict[str, Any]] = {"R.look_up": {"needs": going | {"orders.read": True}, "gives": looked_up}}
    for at, name in enumerate(known):
        gives = {name: True} | dict.fromkeys(required[at : at + 1], "met")
        needs = going | {"R.ready": True, name: False} | dict.fromkeys(known[:at], True)
        actions[f"R.ask_{at}"] = {"needs": needs, "gives": gives}
    stops = [{name: ["failed", "not_judgeable"]} for name in required] + [{"R.declined": True}, {"R.withdrawn": True}]
    actions |= {
        "R.confirm": {"needs": settled | {"R.declined": False}, "gives": {"R.confirmed": True, "R.shown": True}},
        "R.do": write | {"needs": write["needs"] | {"R.large": False}},
        "R.do_approved": write | {"cost": 2, "approval": {"role": "lead"}},
        "R.reply": {"needs": {"R.done": True}, "gives": {"R.ended": True}},
        "R.refuse": {"needs": stops, "gives": {"R.ended": True}},
    }
    forbidden = [{"R.confirmed": False}, {"R.large": True}, *({name: {"not": "met"}} for name in required)]
    return {
        "facts": dict.fromkeys(flags + known, record)
        | dict.fromkeys(required, judged)
        | {name: {"from": "agent"} for name in ("R.done", "R.ended")},
        "goals": [{"name": "R.settle", "when": {"R.open": True}, "want": {"R.ended": True}}],
        "actions": [{"name": name} | action for name, action in actions.items()],
        "rules": [{"name": f"R.rule_{at}", "never": "R.do", "when": when} for at, when in enumerate(forbidden)],
    }
