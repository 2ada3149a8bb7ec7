"""A shop with two orders, and a policy that takes returns and tells an order's status. The texts are model-written."""

from copy import deepcopy

POLICY = """
version: 1
name: returns
languages: [en, de]

actions:
  - name: orders
    fresh_for: 10m
    do: {http: {connection: shop, get: /orders, query: {email: "{{ requester.email }}"}}}

requests:
  return_items:
    describe: {en: send back items of an order, de: Artikel einer Bestellung zurückschicken}
    examples: ["I want to send the kettle back"]
    collect:
      order:
        choose: results.orders
        label: "{{ option.id }}, {{ option.lines | map(attribute='name') | join(', ') }}"
        ask: {en: "Which order is it?", de: "Um welche Bestellung geht es?"}
        none: We find no order under your address.
      lines:
        choose: answers.order.lines
        many: true
        label: "{{ option.name }}"
        ask: {en: "Which items would you like to send back?", de: "Welche Artikel möchten Sie zurückschicken?"}
      pick_up: {type: date, prefer: future, ask: "On which day shall we collect them?"}
    require:
      - {that: message.author.verified, else: "Please write to us from your account.", hand_off: true}
      - {that: "answers.order.delivered_on | days_ago <= 30", else: "We take returns for 30 days."}
      - {that: "answers.order.status == 'delivered'", else: "That order cannot be sent back."}
    confirm: >-
      We will collect {{ answers.lines | map(attribute='name') | join(', ') }} of {{ answers.order.id }}
      on {{ answers.pick_up }}. Shall we go ahead?
    approval: {role: lead, when: "answers.lines | sum(attribute='price') > 200"}
    once: "return {{ answers.order.id }}"
    do:
      http:
        connection: shop
        post: /returns
        json:
          order: "{{ answers.order.id }}"
          lines: "{{ answers.lines | map(attribute='id') | list }}"
          on: "{{ answers.pick_up }}"
        idempotent: true
    reply: Your return of {{ answers.order.id }} is booked.
  order_status:
    describe: {en: know where an order is, de: wissen wo eine Bestellung ist}
    examples: ["Where is my parcel?"]
    collect:
      order:
        choose: results.orders
        label: "{{ option.id }}, {{ option.lines | map(attribute='name') | join(', ') }}"
        ask: About which order are you asking?
    require: [{that: message.author.verified, else: "Please write to us from your account."}]
    reply: "Order {{ answers.order.id }} is {{ answers.order.status }}."
"""

# A conversation begins on Monday, 5 January 2026.
FRIDAY, THURSDAY = "2026-01-09", "2026-01-08"


def _order(number, delivered_on, **prices):
    lines = [{"id": name, "name": name.replace("_", " "), "price": price} for name, price in prices.items()]
    return {"id": number, "status": "delivered", "delivered_on": delivered_on, "lines": lines}


ORDERS = [
    _order("AB-1001", "2025-12-28", kettle=30, lamp=45, blue_mug=9),
    _order("AB-1002", "2025-12-30", jacket=120, boots=140),
    _order("AB-1003", "2025-10-01", tent=90),
]


class Shop:
    def __init__(self, orders=ORDERS):
        self.orders, self.reads = deepcopy(orders), 0

    def __call__(self, call):
        if call["method"].upper() == "GET":
            self.reads += 1
            return deepcopy(self.orders)
        next(one for one in self.orders if one["id"] == call["json"]["order"])["status"] = "being returned"
        return {"id": "R-1"}
