"""A policy with specialists, and an endpoint that plays their turns from a script."""

import json

from tests.support import shop
from tests.support.fake_llm import Raw, counted

POLICY = r"""
version: 1
name: audits
details:
  order_id: {pattern: '[A-Z]{2}-\d{6}'}
facts:
  has_order_id: {from: record, expr: details.order_id is defined}
  judged: {from: record, expr: results.investigate is defined}
  overcharged: {from: record, expr: results.investigate.auditor.verdict == 'overcharged'}
  noted: {from: agent, per: order_id}
  urgent: {from: record, expr: "'urgent' in ticket.tags"}
  escalated: {from: record, expr: ticket.priority == 'urgent'}
goals:
  - {name: explain, when: {has_order_id: true}, want: {noted: true}}
  - {name: escalate, when: {urgent: true}, want: {escalated: true}}
actions:
  - name: investigate
    gives: {judged: true}
    do: {delegate: {to: auditor, task: {order: "{{ details.order_id }}"}}}
  - name: note
    needs: {judged: true}
    gives: {noted: true}
    do: {note: {text: "{{ results.investigate | tojson }}"}}
  - {name: escalate, gives: {escalated: true}, do: {update: {priority: urgent}}}
hand_off: {team: support}
specialists:
  auditor:
    prompt: You audit orders.
    calls: [clerk]
    tools:
      order:
        parameters: {id: text}
        timeout: 2s
        retry: {attempts: 2, backoff: 50ms}
        do: {http: {connection: shop, get: "/orders/{{ args.id }}", keep: [total]}}
    returns: {verdict: [overcharged, right], total: number}
    limits: {turns: 12}
  clerk:
    describe: Reads the ledger.
    prompt: You read the ledger.
    calls: [clerk]
    tools:
      ledger: {do: {http: {connection: shop, get: "/orders/{{ task.order }}", keep: [email]}}}
    returns: {found: text}
"""
PLANNED = shop.changed(
    "    calls: [clerk]\n    tools:\n      order:", "    plan: true\n    tools:\n      order:", POLICY
)
PARTIAL = shop.changed("to: auditor,", "to: auditor, partial: true,", POLICY)

ORDER = "AB-123456"
VERDICT = {"verdict": "overcharged", "total": 40}
TOKENS_A_TURN = 110


def changed(old, new, text=POLICY):
    return shop.changed(old, new, text)


def call(tool, **arguments):
    return {"why": f"to {tool}", "call": {"tool": tool, "arguments": arguments}}


def delegate(*tasks):
    return call("delegate", tasks=[{"specialist": "clerk", "task": task} for task in tasks])


LOOK_UP, FINISH = call("order", id=ORDER), call("finish", **VERDICT)


def script(*turns, **by_task):
    """Each turn follows from the number of steps so far, so the endpoint keeps no state. The last one is repeated.

    A turn may be a function of the situation. `by_task` has the turns for tasks that are one word.
    """

    def answer(text):
        if not text.startswith('{"task"'):
            return {}
        situation = json.loads(text)
        own = by_task[situation["task"]] if isinstance(situation["task"], str) else turns
        turn = own[min(len(situation["steps"]), len(own) - 1)]
        turn = turn(situation) if callable(turn) else turn
        return turn if isinstance(turn, Raw | str) else counted(turn, 100, 10)

    return answer


def complaint(ticket="T-1", **data):
    return shop.created(ticket, f"Order {ORDER} cost too much. My password is hunter2.", **data)


def events(tenant, event, ticket="T-1"):
    return [one["data"] for one in tenant.records(ticket, "specialist") if one["data"]["event"] == event]


def endings(tenant, ticket="T-1"):
    return [(one["specialist"], one["outcome"]) for one in events(tenant, "ended", ticket)]


def refusals(tenant):
    return [one.get("refused") for one in events(tenant, "turn")]


def results(tenant, ticket="T-1"):
    return tenant.ticket(ticket).agenda.results["investigate"].data


def situations(llm):
    return [json.loads(one.text) for one in llm.requests if one.text.startswith('{"task"')]
