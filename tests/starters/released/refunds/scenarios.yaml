# What this policy must do, as model-written conversations. `ticketplan policy test` plays them with no model and no
# order service: `facts` says what the model would read, and `calls` what the service would answer.
author: {verified: true}
calls:
  look_up_order: &small {result: {email: customer@example.test, status: delivered, total: "24.90", currency: EUR}}
  refund_automatically: done
  refund_with_approval: done

scenarios:
  - name: a small order is refunded at once, and only once
    turns:
      - &asks_for_a_refund
        message: Please refund order AB-123456.
        facts: {intent: refund}
        expect:
          actions: [look_up_order, refund_automatically, confirm_refund]
          calls: {refund_automatically: {json: {order: AB-123456, amount: "24.90", currency: EUR}}}
          ticket: {status: solved}
      - after: 1m
        message: I said refund AB-123456!
        facts: {intent: refund}
        expect:
          actions: [confirm_refund]

  - name: a second order on the ticket is looked up for itself
    turns:
      - *asks_for_a_refund
      - message: Refund CD-654321 as well.
        facts: {intent: refund}
        calls:
          look_up_order: &not_theirs {result: {email: other@example.test, status: shipped, total: "9.00", currency: EUR}}
        expect:
          actions: [look_up_order]
          reply: false
          hand_off: unmet_goal

  - name: the limit itself is small, and the case of an address does not count
    calls:
      look_up_order: {result: {email: Customer@Example.test, status: delivered, total: 50, currency: EUR}}
    turns:
      - message: Please refund order AB-123456.
        facts: {intent: refund}
        expect:
          actions: [look_up_order, refund_automatically, confirm_refund]

  - name: a large order waits for a lead, and is looked up again before it is paid
    calls: &large
      look_up_order: {result: {email: customer@example.test, status: delivered, total: "50.01", currency: EUR}}
    turns:
      - &waits_for_a_lead
        message: Please refund order AB-123456.
        facts: {intent: refund}
        expect:
          actions: [look_up_order, announce_review]
          asks: [refund_with_approval]
          outcome: waiting
      - after: 3h
        approve: [refund_with_approval]
        expect:
          actions: [look_up_order, refund_with_approval, confirm_refund]

  - name: a sender who is not verified needs a lead, however small the order
    author: {verified: false}
    turns: [*waits_for_a_lead]

  - name: another currency needs a lead
    calls:
      look_up_order: {result: {email: customer@example.test, status: delivered, total: "40.00", currency: KWD}}
    turns: [*waits_for_a_lead]

  - name: a total that is not a number is not small
    calls:
      look_up_order: {result: {email: customer@example.test, status: delivered, total: n/a, currency: EUR}}
    turns: [*waits_for_a_lead]

  - name: a partial refund that the model takes for a whole one needs a lead
    turns:
      - message: Refund only the socks, please.
        facts: {intent: refund}
      - message: It is AB-123456.
        expect:
          actions: [look_up_order, announce_review]
          asks: [refund_with_approval]

  - name: a message that the model takes for a refund, and that names none, needs a lead
    turns:
      - message: I need the invoice for order AB-123456.
        facts: {intent: refund}
        expect: {never: [refund_automatically], asks: [refund_with_approval]}

  - name: a denial goes to a person, who tells the customer
    calls: *large
    turns:
      - *waits_for_a_lead
      - deny: [refund_with_approval]
        expect: {actions: [], reply: false, hand_off: unmet_goal}

  - name: an approval that nobody answers goes to a person
    calls: *large
    turns:
      - *waits_for_a_lead
      - after: 49h
        expect: {never: [refund_with_approval], hand_off: unmet_goal}

  - name: asking for news keeps the request alive
    calls: *large
    turns:
      - *waits_for_a_lead
      - after: 1d
        message: Any news?
        expect: {reply: is checking, asks: [refund_with_approval]}

  - name: a customer who takes the request back is not refunded
    calls: *large
    turns:
      - *waits_for_a_lead
      - message: Don't refund it, I will keep it.
        facts: {intent: no_refund}
        expect:
          actions: [pass_to_support, confirm_no_refund]
          asks: []

  - name: taking it back too late goes to a person
    turns:
      - *asks_for_a_refund
      - message: Don't refund it, I will keep it.
        facts: {intent: no_refund}
        expect: {reply: false, hand_off: unmet_goal}

  - name: another order that is merely mentioned does not slip past the lead
    calls: *large
    turns:
      - *waits_for_a_lead
      - message: It came in one box with CD-654321.
        calls: {look_up_order: *small}
        expect:
          never: [refund_automatically]

  - name: a change of subject does not bury a waiting refund
    calls: *large
    turns:
      - *waits_for_a_lead
      - message: Where is it now, anyway?
        facts: {intent: order_status}
        expect: {never: [tell_status], hand_off: unmet_goal}

  - name: an order that was refunded while the lead thought about it is not paid again
    calls: *large
    turns:
      - *waits_for_a_lead
      - after: 3h
        calls:
          look_up_order: &refunded
            result: {email: customer@example.test, status: refunded, total: "50.01", currency: EUR}
        approve: [refund_with_approval]
        expect:
          actions: [look_up_order, say_already_refunded]

  - name: a missing order number is asked for, and the request is remembered
    turns:
      - &is_asked_which_order
        message: I would like my money back.
        facts: {intent: refund}
        expect: {actions: [ask_for_order_id], outcome: waiting}
      - after: 1d
        message: It is AB-123456.
        expect:
          actions: [look_up_order, refund_automatically, confirm_refund]

  - name: after two questions with no answer a person takes over
    turns:
      - *is_asked_which_order
      - after: 7d
        expect: {actions: [ask_for_order_id], hand_off: unmet_goal}

  - name: of two order numbers neither is guessed
    turns:
      - message: Refund AB-123456, or was it CD-654321?
        facts: {intent: refund}
        expect: {actions: [ask_for_order_id]}

  - name: an order that the service does not know goes to a person
    calls: {look_up_order: refused}
    turns:
      - &goes_to_a_person
        message: Please refund order AB-123456.
        facts: {intent: refund}
        expect:
          never: [refund_automatically, refund_with_approval]
          asks: []
          reply: false
          hand_off: unmet_goal

  - name: someone else's order goes to a person
    calls: {look_up_order: *not_theirs}
    turns: [*goes_to_a_person]

  - name: an answer without the owner's address goes to a person
    calls:
      look_up_order: {result: {status: delivered, total: "9.00", currency: EUR}}
    turns: [*goes_to_a_person]

  - name: an order that another ticket is refunding goes to a person
    taken: [refund AB-123456]
    turns: [*goes_to_a_person]

  - name: an order that was refunded before is not refunded again
    taken: [refund AB-123456]
    calls: {look_up_order: *refunded}
    turns:
      - message: Please refund order AB-123456.
        facts: {intent: refund}
        expect:
          actions: [look_up_order, say_already_refunded]

  - name: a refund whose answer was lost is sent again and confirmed once
    calls: {refund_automatically: [unknown, done]}
    turns: [*asks_for_a_refund]

  - name: a refund that the service refuses is not confirmed
    calls: {refund_automatically: refused}
    turns:
      - message: Please refund order AB-123456.
        facts: {intent: refund}
        expect: {reply: false, hand_off: unmet_goal}

  - name: nothing is paid on a doubt
    turns:
      - message: Could order AB-123456 be refunded, in theory?
        facts: {intent: [refund, other]}
        expect: {actions: [], hand_off: doubt}

  - name: nothing is paid once a colleague has replied
    turns:
      - *is_asked_which_order
      - staff: {reply: Sale items cannot be refunded.}
      - message: It is AB-123456.
        expect: {never: [refund_automatically], reply: false}

  - name: the owner is told an order's status
    turns:
      - message: Where is order AB-123456?
        facts: {intent: order_status}
        expect:
          actions: [look_up_order, tell_status]
          reply: delivered

  - name: a sender who is not verified is told nothing of an order
    author: {verified: false}
    turns:
      - message: Where is order AB-123456?
        facts: {intent: order_status}
        expect: {reply: false, hand_off: unmet_goal}

  - name: part of an order goes to a person
    turns:
      - message: Please refund only the socks from order AB-123456.
        facts: {intent: part_refund}
        expect: {actions: [], hand_off: no_step}

  - name: anything else goes to a person
    turns:
      - message: Please send an invoice for order AB-123456.
        expect: {actions: [], hand_off: no_step}
