author: {verified: true}
calls:
  look_up_order: &theirs {result: {email: customer@example.test, total: 40}}
  refund: done
scenarios:
  - name: any news after a refund never refunds again
    turns:
      - &refund
        message: Please refund AB-123456.
        facts: {intent: refund}
        expect:
          actions: [look_up_order, refund, confirm_refund]
          calls: {look_up_order: [{path: /orders/AB-123456}], refund: [{method: POST, json: {order: AB-123456}}]}
          reply: We have refunded order AB-123456.
          ticket: {status: solved}
          outcome: done
      - message: Any news?
        expect: {actions: [], never: [refund], facts: {refunded: true}, hand_off: no_step}
      - after: 30d
        message: I want a refund for AB-123456!
        facts: {intent: refund}
        expect: {actions: [], never: [refund], facts: {refunded: true}}

  - name: a second order gets its own checks and its own memory
    turns:
      - *refund
      - message: Please refund CD-654321 too.
        facts: {intent: refund}
        expect:
          actions: [look_up_order, refund, confirm_refund]
          calls: {look_up_order: [{path: /orders/CD-654321}], refund: [{json: {order: CD-654321}}]}
      - message: And AB-123456 again.
        facts: {intent: refund}
        expect: {never: [refund], facts: {refunded: true, refund_confirmed: true}}

  - name: a changed order id never reuses the first order's check
    turns:
      - *refund
      - message: Now refund CD-654321.
        facts: {intent: refund}
        calls: {look_up_order: &not_theirs {result: {email: other@example.test}}}
        expect:
          actions: [look_up_order]
          never: [refund]
          facts: {order_is_theirs: false, refunded: false}
          barred: {look_up_order: gives_false}
          hand_off: unmet_goal

  - name: a check that passed is gone once the order id changes, though nothing was refunded
    turns:
      - &refused
        message: Please refund AB-123456.
        facts: {intent: refund}
        calls: {refund: refused}
        expect: {actions: [look_up_order], barred: {refund: refused}, facts: {order_is_theirs: true}, hand_off: unmet_goal}
      - message: Sorry, I meant CD-654321.
        calls: {look_up_order: refused, refund: done}
        expect: {never: [refund], facts: {order_is_theirs: unknown}, calls: {look_up_order: [{path: /orders/CD-654321}]}}

  - name: a check does not pass for someone else who writes into the ticket
    turns:
      - *refused
      - message: Try again.
        author: {id: other, email: other@example.test}
        calls: {refund: done}
        expect: {never: [refund], facts: {order_is_theirs: false}}

  - name: a sender who is not verified gets no refund
    author: {verified: false}
    turns:
      - message: Please refund AB-123456.
        facts: {intent: refund}
        expect: {never: [refund], hand_off: unmet_goal}

  - name: an answer without the address leaves the fact unknown, and unknown allows nothing
    calls: {look_up_order: {result: {total: 40}}}
    turns:
      - message: Please refund AB-123456.
        facts: {intent: refund}
        expect: {never: [refund], facts: {order_is_theirs: unknown}, hand_off: unmet_goal}

  - name: two order ids in one message make the detail unsure
    turns:
      - message: Refund AB-123456, or was it CD-654321?
        facts: {intent: refund}
        expect: {actions: [], facts: {has_order_id: false}, hand_off: unmet_goal}

  - name: an unsure detail replaces a sure one
    turns:
      - *refused
      - message: Or CD-654321, or EF-111111?
        calls: {refund: done}
        expect: {actions: [], facts: {has_order_id: false, order_is_theirs: unknown}}

  - name: the same order id twice is sure
    turns:
      - message: Refund AB-123456. I repeat, AB-123456.
        facts: {intent: refund}
        expect: {actions: [look_up_order, refund, confirm_refund]}

  - name: memory that is per order reads as its start while the order is unsure
    turns:
      - *refund
      - message: Was that AB-123456 or CD-654321?
        expect: {facts: {refunded: false}, never: [refund]}

  - name: a once key that another ticket took bars the refund before anything is called
    taken: [refund AB-123456]
    turns:
      - message: Please refund AB-123456.
        facts: {intent: refund}
        expect: {never: [look_up_order, refund], barred: {refund: once}, hand_off: unmet_goal}

  - name: a bar lifts with the customer's next message, and a refusal gave the once key back
    turns:
      - *refused
      - staff: {note: Looking into it.}
        calls: {refund: done}
        expect: {never: [refund], barred: {refund: refused}}
      - message: Out of office.
        automatic: true
        expect: {never: [refund], barred: {refund: refused}}
      - after: 9m
        message: Please try again.
        expect: {actions: [refund], barred: {refund: false, confirm_refund: with_a_person}, reply: false}

  - name: a result is gone when fresh_for runs out
    turns:
      - *refused
      - after: 9m59s
        expect: {facts: {order_is_theirs: true}}
      - after: 1s
        expect: {facts: {order_is_theirs: unknown}}
      - message: Please try again.
        calls: {refund: done}
        expect: {actions: [look_up_order, refund]}

  - name: a check that goes stale while the refund waits to retry is made again
    calls:
      look_up_order: [*theirs, *not_theirs]
      refund: [{outcome: retry, retry_after: 11m}]
    turns:
      - message: Please refund AB-123456.
        facts: {intent: refund}
        expect: {actions: [look_up_order, look_up_order], calls: {refund: [{}]}, facts: {refunded: false}}

  - name: a bar lifts when the result behind it goes stale
    calls: {look_up_order: [*not_theirs, *theirs]}
    turns:
      - message: Please refund AB-123456.
        facts: {intent: refund}
        expect: {barred: {look_up_order: gives_false}}
      - after: 5m
        ticket: {tags: [seen]}
        expect: {never: [look_up_order]}
      - after: 6m
        ticket: {tags: [seen, again]}
        expect: {actions: [look_up_order, refund]}

  - name: a call is tried as often as its retry allows
    calls: {refund: retry}
    turns:
      - message: Please refund AB-123456.
        facts: {intent: refund}
        expect: {calls: {refund: [{}, {}, {}]}, barred: {refund: failed}, hand_off: unmet_goal}

  - name: an idempotent write whose outcome is unknown is sent again
    calls: {refund: [unknown, done]}
    turns:
      - message: Please refund AB-123456.
        facts: {intent: refund}
        expect: {actions: [look_up_order, refund, confirm_refund], calls: {refund: [{}, {}]}}

  - name: a write that stays unknown parks the ticket, and a message does not set it going
    calls: {refund: unknown}
    turns:
      - message: Please refund AB-123456.
        facts: {intent: refund}
        expect: {outcome: parked, hand_off: false, reply: false}
      - message: Any news?
        expect: {outcome: parked, never: [refund]}

  - name: a text that cannot be read goes to a person, and what was said before no longer counts
    turns:
      - *refused
      - message: "???"
        unreadable: true
        calls: {refund: done}
        expect: {never: [refund], facts: {intent: unknown, has_order_id: false}, hand_off: unreadable}

  - name: a goal that cannot be kept does not stop the others
    turns:
      - message: Refund me now!
        facts: {intent: refund, angry: true}
        expect: {actions: [escalate, note_why], hand_off: unmet_goal, ticket: {team: escalations}}
