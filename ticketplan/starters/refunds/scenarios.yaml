# What this policy must do, as model-written conversations. `ticketplan policy test` plays them with no model and no
# order service: `requests` says what the model would read, and `calls` what the service would answer.
author: {verified: true}
calls:
  look_up_order: &small {result: {email: customer@example.test, status: delivered, total: "24.90", currency: EUR}}
  look_up_status: {result: {email: customer@example.test, status: in_transit, total: "24.90", currency: EUR}}
  refund: done

scenarios:
  - name: a small order is refunded after a yes, and thanks reopen nothing
    turns:
      - &asks_for_a_refund
        message: Please refund order AB-123456.
        requests: [refund]
        expect: {actions: [look_up_order], asks: confirm, reply: AB-123456}
      - &is_paid
        message: Yes, please.
        expect:
          actions: [look_up_order, refund_automatically, confirm_refund]
          calls: {refund_automatically: {json: {order: AB-123456, amount: "24.90", currency: EUR}}}
          ticket: {status: solved}
      - message: Vielen Dank!
        expect: {actions: [], hand_off: false, ticket: {status: solved}}

  - name: a no pays nothing, and neither does a yes with a condition
    turns:
      - *asks_for_a_refund
      - message: Yes, if it does not turn up by Friday.
        expect: {never: [refund], asks: confirm}
      - message: No.
        expect: {never: [refund], requests: {refund: withdrawn}}

  - name: the customer is answered in their language
    turns:
      - message: Bitte erstatten Sie mir die Bestellung AB-123456.
        requests: [refund]
        expect: {language: de, reply: ["24,90", "Sollen wir das jetzt tun?"]}
      - message: Ja
        expect: {reply: Wir haben die Bestellung AB-123456}

  - name: a second order on the ticket is looked up for itself
    turns:
      - *asks_for_a_refund
      - *is_paid
      - message: Refund CD-654321 as well.
        requests: [refund]
        calls:
          look_up_order: &not_theirs {result: {email: other@example.test, status: shipped, total: "9.00", currency: EUR}}
        expect: {never: [refund], reply: false, hand_off: request}

  - name: one yes covers two orders that one reply has listed
    turns:
      - message: Please refund orders AB-123456 and CD-654321.
        requests: [refund]
        expect: {asks: confirm, sent: [AB-123456, CD-654321]}
      - message: "Yes"
        expect: {requests: {refund: done, "refund#2": done}}

  - name: the limit itself is small, and the case of an address does not count
    calls:
      look_up_order: {result: {email: Customer@Example.test, status: delivered, total: 50, currency: EUR}}
    turns:
      - *asks_for_a_refund
      - message: "Yes"
        expect: {actions: [look_up_order, refund_automatically, confirm_refund]}

  - name: a large order waits for a lead, and is looked up again before it is paid
    calls: &large
      look_up_order: {result: {email: customer@example.test, status: delivered, total: "50.01", currency: EUR}}
    turns:
      - *asks_for_a_refund
      - &waits_for_a_lead
        message: Yes, please.
        expect: {actions: [look_up_order], asks: [refund_with_approval], outcome: waiting}
      - after: 1d
        message: Any news?
        expect: {sent: no decision yet, asks: [refund_with_approval]}
      - after: 3h
        approve: [refund_with_approval]
        expect:
          actions: [look_up_order, refund_with_approval, confirm_refund]

  - name: a sender who is not verified needs a lead, however small the order, and is not shown its amount
    author: {verified: false}
    turns:
      - message: Please refund order AB-123456.
        requests: [refund]
        expect: {reply: in full to the payment method}
      - *waits_for_a_lead

  - name: an order that is on its way needs a lead
    calls:
      look_up_order: {result: {email: customer@example.test, status: in_transit, total: "24.90", currency: EUR}}
    turns: [*asks_for_a_refund, *waits_for_a_lead]

  - name: another currency needs a lead
    calls:
      look_up_order: {result: {email: customer@example.test, status: delivered, total: "40.00", currency: KWD}}
    turns: [*asks_for_a_refund, *waits_for_a_lead]

  - name: a denial goes to a person
    calls: *large
    turns:
      - *asks_for_a_refund
      - *waits_for_a_lead
      - deny: [refund_with_approval]
        expect: {never: [refund], hand_off: true}

  - name: an approval that nobody answers goes to a person
    calls: *large
    turns:
      - *asks_for_a_refund
      - *waits_for_a_lead
      - after: 49h
        expect: {never: [refund], hand_off: true}

  - name: a customer who takes the request back is not refunded
    calls: *large
    turns:
      - *asks_for_a_refund
      - *waits_for_a_lead
      - message: Never mind, I will keep it.
        expect: {requests: {refund: withdrawn}, asks: []}

  - name: a question in between does not bury a waiting refund
    calls: *large
    turns:
      - *asks_for_a_refund
      - *waits_for_a_lead
      - message: Where is order CD-654321?
        requests: [order_status]
        expect: {reply: on its way, asks: [refund_with_approval], ticket: {status: open}}

  - name: an order that was refunded while the lead thought about it is not paid again
    calls: *large
    turns:
      - *asks_for_a_refund
      - *waits_for_a_lead
      - after: 3h
        calls:
          look_up_order: &refunded
            result: {email: customer@example.test, status: refunded, total: "50.01", currency: EUR}
        approve: [refund_with_approval]
        expect: {never: [refund], reply: already been refunded}

  - name: a missing order number is asked for, and one that is denied is not taken
    turns:
      - &is_asked_which_order
        message: I would like my money back.
        requests: [refund]
        expect: {actions: [], asks: order_id}
      - message: It is not CD-654321, it's the other one.
        expect: {actions: [], asks: order_id}
      - message: It is AB-123456.
        expect: {asks: confirm, answers: {order_id: AB-123456}}

  - name: a question that gets no answer is asked once more, and then the request ends
    turns:
      - *is_asked_which_order
      - after: 7d
        expect: {requests: {refund: withdrawn}}

  - name: of two order numbers neither is guessed
    turns:
      - message: Please refund AB-123456 or CD-654321.
        requests: [refund]
        expect: {asks: order_id}

  - name: an order that the service does not know goes to a person
    calls: {look_up_order: refused}
    turns:
      - &goes_to_a_person
        message: Please refund order AB-123456.
        requests: [refund]
        expect: {never: [refund], asks: [], reply: false, sent: A colleague, hand_off: true}

  - name: someone else's order goes to a person
    calls: {look_up_order: *not_theirs}
    turns: [*goes_to_a_person]

  - name: an answer without the owner's address goes to a person
    calls:
      look_up_order: {result: {status: delivered, total: "9.00", currency: EUR}}
    turns: [*goes_to_a_person]

  - name: a total that is not a number goes to a person
    calls:
      look_up_order: {result: {email: customer@example.test, status: delivered, total: n/a, currency: EUR}}
    turns: [*goes_to_a_person]

  - name: an order that another ticket is refunding goes to a person
    taken: [refund AB-123456]
    turns: [*goes_to_a_person]

  - name: an order that was refunded before is not refunded again
    taken: [refund AB-123456]
    calls: {look_up_order: *refunded}
    turns:
      - message: Please refund order AB-123456.
        requests: [refund]
        expect: {requests: {refund: refused}, reply: already been refunded}

  - name: a sender who is not verified is not told that
    author: {verified: false}
    calls: {look_up_order: *refunded}
    turns: [*goes_to_a_person]

  - name: a refund whose answer was lost is looked for, and confirmed once
    calls: {refund: [unknown, done]}
    turns: [*asks_for_a_refund, *is_paid]

  - name: a refund that the service refuses is not confirmed
    calls: {refund: refused}
    turns:
      - *asks_for_a_refund
      - message: "Yes"
        expect: {reply: false, hand_off: true}

  - name: the customer is asked which of two requests they mean
    turns:
      - message: I want something back for order AB-123456.
        requests: [[refund, part_refund]]
        expect: {actions: [], asks: clarify}

  - name: nothing is paid once a colleague has replied
    turns:
      - *asks_for_a_refund
      - staff: {reply: Sale items cannot be refunded.}
      - message: "Yes"
        expect: {never: [refund], reply: false}

  - name: the owner is told an order's status
    turns:
      - message: Where is order AB-123456?
        requests: [order_status]
        expect: {actions: [look_up_status, tell_status], reply: is on its way}

  - name: a sender who is not verified is told nothing of an order
    author: {verified: false}
    turns:
      - &is_told_nothing
        message: Where is order AB-123456?
        requests: [order_status]
        expect: {reply: false, hand_off: request}

  - name: nobody is told of someone else's order
    calls: {look_up_status: *not_theirs}
    turns: [*is_told_nothing]

  - name: part of an order goes to a person, and the customer is told
    turns:
      - message: Please refund only the socks from order AB-123456.
        requests: [part_refund]
        expect: {actions: [], sent: A colleague, hand_off: request}

  - name: anything else goes to a person
    turns:
      - message: Please send an invoice for order AB-123456.
        expect: {actions: [], hand_off: true}
