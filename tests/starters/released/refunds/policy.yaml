# A starter policy for a shop that looks orders up and refunds them.
#
#   A verified sender plainly asks, for a small order of their own    refunded at once
#   A larger order, a sender who is not verified, hedged words        refunded when a lead approves
#   Someone else's order, or anything unclear                         goes to a person; nothing is told or paid
#
# It calls the connection `shop` (see connections.yaml), and refunds whole orders only.
version: 1
name: refunds

facts:
  # Read from the customer's words. The examples are model-written; add your own tickets to them.
  intent:
    from: text
    describe: >-
      refund if the customer asks now for a whole order's money back; part_refund if for less, such as one item or
      the postage; no_refund if they take a request back or say that they want none; order_status if they ask where
      an order is; other for all else, including a bare order number, an exchange and questions about refunds
    values: [refund, part_refund, no_refund, order_status, other]
    default: other
    sticky: true                  # a later "it is AB-123456" or "any news?" does not erase it
    when_unsure: ask              # money never moves on a guess
    examples: intent.csv

  # Taken from the message and from the order service's answer. A fact with no default is unknown until
  # the service has answered, and an unknown fact allows nothing.
  has_order_id: {from: record, expr: details.order_id is defined, default: false}
  verified: {from: record, expr: message.author.verified, default: false}     # anyone can forge a From address
  order_is_theirs: {from: record, expr: results.look_up_order.email is same_address(message.author.email)}
  refundable: {from: record, expr: results.look_up_order.status != 'refunded'}
  small:                          # your limit for refunds that no person sees
    from: record
    expr: results.look_up_order.currency == 'EUR' and results.look_up_order.total|float <= 50
    default: false
  # A small model can miss a "not" or an "only". So a refund is automatic only if the first or the newest message
  # also has a word from the first list, and neither has one from the second. Add your customers' languages to both.
  plainly_asked:
    from: record
    expr: >-
      ["refund", "money back", "reimburse", "erstatt", "geld zurück", "rückzahlung", "退款", "退钱"]
      | select('in', (ticket.body ~ ' ' ~ message.body)|lower) | list | length > 0
      and
      ["no refund", "not refund", "n't refund", "n’t refund", "not want", "n't want", "n’t want", "no need",
       "refunded", "keep", "only", "just the", "partial", "part of", "one of", "shipping", "postage", " fee",
       "difference", "replace", "exchange", "instead",
       "kein", "nicht erstatt", "behalte", "nur ", "teilweise", "versandkosten", "ersatz", "umtausch",
       "不要", "不用", "不退", "别退", "撤销", "只退", "部分", "运费", "换"]
      | select('in', (ticket.body ~ ' ' ~ message.body)|lower) | list | length == 0
    default: false

  # What the agent remembers having done. `per` keeps a fact apart for each order on the ticket.
  refunded: {from: agent, per: order_id}
  refund_confirmed: {from: agent, per: order_id, reset: on_message}
  status_told: {from: agent, per: order_id, reset: on_message}
  review_announced: {from: agent, reset: on_message}
  lead_involved: {from: agent}    # from then on, nothing on this ticket is refunded without a lead
  withdrawal_confirmed: {from: agent}
  passed_on: {from: agent}

details:
  order_id:                       # AB-123456. Two different numbers in one message count as none
    describe: the order number
    pattern: '(?<![A-Za-z0-9])[A-Z]{2}-[0-9]{6}(?![A-Za-z0-9])'

goals:                            # `part_refund` and `other` have no goal, so those tickets are handed off
  - name: stop_refund
    when: {intent: no_refund}
    want: {passed_on: true, withdrawal_confirmed: true}
  - name: know_the_order          # by itself, so that an order that another ticket has refunded is looked up too
    when: {intent: refund, has_order_id: true, refunded: false, lead_involved: false}
    want: {order_is_theirs: true}
  - name: settle_refund
    when: {intent: refund}
    want: {refund_confirmed: true}
  - name: tell_order_status
    when: {intent: order_status}
    want: {status_told: true}

actions:
  - name: ask_for_order_id
    needs: {has_order_id: false}
    gives: {has_order_id: true}
    wait: {for: customer, timeout: 3d, tries: 2}
    do:
      reply:
        status: pending
        text: Which order is this about? Please send one order number; it is in your confirmation email.
  - name: look_up_order
    needs: {has_order_id: true}
    gives: {order_is_theirs: true, refundable: true}      # hopes: the answer decides
    fresh_for: 10m                # so the order is looked up again after a slow approval
    do: {http: {connection: shop, get: "/orders/{{ details.order_id }}", keep: [email, status, total, currency]}}

  # Three things stop a second refund: `refunded` on this ticket, `once` across all tickets, and the `check`, which
  # looks for the refund when an answer is lost. If it is not there, a person decides. Both ways share the `once` key.
  - name: refund_automatically
    needs: {intent: refund, order_is_theirs: true, refundable: true, refunded: false,
            small: true, verified: true, plainly_asked: true, lead_involved: false}
    gives: {refunded: true}
    once: &one_refund_an_order "refund {{ details.order_id }}"
    do: &pay_back
      http:
        connection: shop
        post: /refunds
        json:
          order: "{{ details.order_id }}"
          amount: "{{ results.look_up_order.total }}"
          currency: "{{ results.look_up_order.currency }}"
        keep: [id]
        check: {get: /refunds, query: {order: "{{ details.order_id }}"}}
  - name: announce_review
    needs:
      - {order_is_theirs: true, refundable: true, small: false}
      - {order_is_theirs: true, refundable: true, verified: false}
      - {order_is_theirs: true, refundable: true, plainly_asked: false}
      - {order_is_theirs: true, refundable: true, lead_involved: true}
    gives: {review_announced: true, lead_involved: true}
    do:
      reply:
        status: open
        text: A colleague is checking your refund request for order {{ details.order_id }}. We will answer you here.
  - name: refund_with_approval
    needs: {intent: refund, order_is_theirs: true, refundable: true, refunded: false, review_announced: true}
    gives: {refunded: true}
    cost: 5
    approval: {role: lead, expires: 2d}
    once: *one_refund_an_order
    do: *pay_back

  # The goal ends with a reply, and the agent does not reply once a colleague has. So it then refunds nothing either.
  - name: confirm_refund
    needs: {refunded: true}
    gives: {refund_confirmed: true}
    do:
      reply:
        status: solved
        counts_as_response: true
        text: We have refunded order {{ details.order_id }} to the payment method that you used for it.
  - name: say_already_refunded
    needs: {order_is_theirs: true, verified: true, refundable: false, refunded: false}
    gives: {refund_confirmed: true}
    do:
      reply:
        status: solved
        counts_as_response: true
        text: Order {{ details.order_id }} has already been refunded. If the money has not reached you, please reply.
  - name: tell_status             # not once a lead is involved, since solving the ticket would bury the refund
    needs: {order_is_theirs: true, verified: true, lead_involved: false}
    gives: {status_told: true}
    do:
      reply:
        status: solved
        counts_as_response: true
        text: "The status of order {{ details.order_id }} is: {{ results.look_up_order.status }}. Reply if you need more."

  # The customer may want something else instead, so a person reads the message too.
  - name: pass_to_support
    gives: {passed_on: true}
    do: {update: {team: support, add_tags: [refund-withdrawn]}}
  - name: confirm_no_refund
    needs: {refunded: false, passed_on: true}
    gives: {withdrawal_confirmed: true}
    do:
      reply:
        status: open
        text: Understood, we will not start a refund. A colleague will check whether you need anything else.

rules:                            # what must never happen, whatever is changed above
  - {name: automatic_only_if_small, never: refund_automatically, when: {small: false}}
  - {name: automatic_only_if_verified, never: refund_automatically, when: {verified: false}}
  - {name: automatic_only_for_the_owner, never: refund_automatically, when: {order_is_theirs: false}}
  - {name: automatic_only_on_request, never: refund_automatically, when: {intent: {not: refund}}}
  - {name: automatic_only_in_plain_words, never: refund_automatically, when: {plainly_asked: false}}
  - {name: automatic_never_twice, never: refund_automatically, when: [{refunded: true}, {refundable: false}]}
  - {name: no_way_round_a_lead, never: refund_automatically, when: {lead_involved: true}}
  - {name: the_rest_need_a_lead, never: refund_with_approval, unless_approved: true}
  - {name: approved_only_for_the_owner, never: refund_with_approval, when: {order_is_theirs: false}}
  - {name: approved_only_on_request, never: refund_with_approval, when: {intent: {not: refund}}}
  - {name: approved_never_twice, never: refund_with_approval, when: [{refunded: true}, {refundable: false}]}
  - {name: claim_only_real_refunds, never: confirm_refund, when: {refunded: false}}
  - {name: status_only_for_the_owner, never: tell_status, when: [{order_is_theirs: false}, {verified: false}]}

hand_off: {team: support}
