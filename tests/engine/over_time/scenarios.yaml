calls:
  look_up_order: {result: {email: customer@example.test, total: 40}}
  refund: done
scenarios:
  - name: a wait sets its own goal aside while others go on, and the answer is judged
    turns:
      - {message: Pay me back!, facts: {intent: refund, angry: true}, expect: {actions: [ask_for_order_id, escalate], outcome: waiting}}
      - {ticket: {tags: [x]}, expect: {actions: [], hand_off: false}}
      - {message: It is AB-123456, expect: {actions: [look_up_order], asks: [refund]}}
  - name: an answer that does not help is asked again, as often as the tries allow
    turns:
      - {message: Pay me back, facts: {intent: refund}}
      - {message: The blue one, expect: {actions: [ask_for_order_id], hand_off: false}}
      - {message: The blue one!, expect: {actions: [], hand_off: unmet_goal}}
  - name: a wait that times out asks again, and then gives up
    turns:
      - {message: Pay me back, facts: {intent: refund}}
      - {after: 167h, expect: {actions: []}}
      - {after: 1h, expect: {actions: [ask_for_order_id]}}
      - {after: 7d, expect: {actions: [], hand_off: unmet_goal, barred: {ask_for_order_id: no_answer}}}

  - name: a timer fires when it is due, and once
    turns:
      - {message: Where is it, facts: {intent: delivery}, expect: {actions: [send_tracking]}}
      - {after: 71h59m, expect: {actions: []}}
      - {after: 1m, expect: {actions: [remind]}}
      - {after: 30d, expect: {actions: []}}
  - name: a new message starts the timer again
    turns:
      - {message: Where is it, facts: {intent: delivery}}
      - {after: 2d, message: And now, facts: {intent: delivery}}
      - {after: 2d, expect: {actions: []}}
      - {after: 1d, expect: {actions: [remind]}}
  - name: a timer checks the ticket again when it fires
    turns:
      - {message: Where is it, facts: {intent: delivery}}
      - {after: 1d, staff: {status: solved}}
      - {after: 5d, expect: {actions: []}}
  - name: a person's reply cancels the follow-up
    turns:
      - {message: Where is it, facts: {intent: delivery}}
      - {after: 1d, staff: {reply: I am on it.}}
      - {after: 5d, expect: {actions: []}}

  - name: an SLA warns and then breaches, in working time
    start: 2026-01-09T16:30:00Z
    requester: {tier: pro}
    turns:
      - {message: Hello}
      - {after: 64h47m, expect: {actions: []}}
      - {after: 1m, expect: {actions: [warn]}}
      - {after: 11m, expect: {actions: []}}
      - {after: 1m, expect: {actions: [escalate]}}
  - name: a reply that also pauses meets the target, and nothing breaches while the customer is waited for
    requester: {tier: pro}
    turns:
      - {message: Hello}
      - {after: 3m, staff: {reply: Which one?, status: pending}}
      - {after: 30d, expect: {actions: []}}
      - {message: That one}
      - {after: 239m, expect: {actions: []}}
      - {after: 1m, expect: {actions: [escalate]}}
  - name: an automatic reply is a response only if its action says so
    requester: {tier: pro}
    turns:
      - {message: Pay me back, facts: {intent: refund}, expect: {actions: [ask_for_order_id]}}
      - {after: 1m, message: AB-123456}
      - {after: 1h, expect: {actions: [warn, escalate]}}
  - name: one that says so meets the first response
    requester: {tier: pro}
    turns:
      - {message: Where is it, facts: {intent: delivery}}
      - {after: 1m, ticket: {status: open}}
      - {after: 3h, expect: {actions: []}}
  - name: a change of SLA counts the time already used
    requester: {tier: pro}
    turns:
      - {message: Hello}
      - {after: 20m, ticket: {priority: urgent}, expect: {actions: [escalate]}}
  - name: an SLA that no longer applies when its alarm rings does nothing
    requester: {tier: pro}
    turns:
      - {message: Hello}
      - {after: 2h, requester: {tier: free}, expect: {actions: []}}

  - name: an approval lets the call through once, after a fresh look-up
    turns:
      - {message: Refund AB-123456, facts: {intent: refund, angry: true}, expect: {actions: [look_up_order, escalate], asks: [refund], outcome: waiting}}
      - {after: 1d, approve: refund, expect: {actions: [look_up_order, refund], asks: [], outcome: done}}
      - {message: Now CD-654321, facts: {intent: refund}, expect: {never: [refund], asks: [refund]}}
  - name: an approval does not cover a call whose arguments have changed
    turns:
      - {message: Refund AB-123456, facts: {intent: refund}}
      - after: 1h
        calls: {look_up_order: {result: {email: customer@example.test, total: 4000}}}
        approve: refund
        expect: {never: [refund], asks: [refund]}
  - name: no dearer way round is taken while an approval waits, and a denial opens it
    turns:
      - {ticket: {priority: urgent}, message: Refund AB-123456, facts: {intent: refund}, expect: {actions: [look_up_order]}}
      - {deny: refund, expect: {actions: [voucher], never: [refund]}}
  - name: a denial stands for that call when the customer asks again
    turns:
      - {message: Refund AB-123456, facts: {intent: refund}}
      - {deny: refund, expect: {hand_off: unmet_goal}}
      - {message: Please refund it, facts: {intent: refund}, expect: {never: [refund], asks: [], barred: {refund: denied}}}
  - name: an approval expires
    turns:
      - {message: Refund AB-123456, facts: {intent: refund}}
      - {after: 47h, expect: {asks: [refund]}}
      - {after: 1h, expect: {asks: [], hand_off: unmet_goal}}
  - name: an approval is withdrawn when the customer wants something else
    turns:
      - {message: Refund AB-123456, facts: {intent: refund}}
      - {message: "Don't refund, just send it", facts: {intent: delivery}, expect: {actions: [send_tracking], asks: []}}

  - name: a doubt that changes the plan is put to a person, whose answer is used
    staffed: true
    turns:
      - {message: Hm, facts: {intent: [delivery, refund]}, expect: {actions: [], asks: [intent], outcome: waiting}}
      - {correct: {intent: delivery}, expect: {actions: [send_tracking], asks: []}}
      - {message: Thanks, expect: {facts: {intent: delivery}}}
      - {message: Pay me back, facts: {intent: refund}, expect: {facts: {intent: refund}}}
  - name: with nobody to ask, that doubt is handed off, and the ticket can be handed back
    turns:
      - {message: Hm, facts: {intent: [delivery, refund]}, expect: {asks: [], hand_off: doubt, note: intent may be refund or delivery}}
      - {correct: {intent: delivery}, expect: {actions: []}}
      - {hand_back: true, expect: {actions: [send_tracking], outcome: waiting}}
  - name: a correction of a text fact lasts until the next message
    turns:
      - {message: Where is it, facts: {intent: delivery}}
      - {correct: {angry: true}, expect: {actions: [escalate]}}
      - {message: Well, expect: {facts: {angry: false}}}
  - name: a correction that vouches for one order does not vouch for the next
    calls: {look_up_order: {result: {email: someone.else@example.test, total: 1}}}
    turns:
      - {message: Refund AB-123456, facts: {intent: refund}, expect: {hand_off: unmet_goal}}
      - {correct: {order_is_theirs: true}, expect: {asks: [refund]}}
      - {message: Rather CD-654321, expect: {asks: [], facts: {order_is_theirs: false}}}
  - name: a correction of the agent's memory withdraws what it makes needless
    turns:
      - {message: Refund AB-123456, facts: {intent: refund}}
      - {correct: {refunded: true}, expect: {asks: [], outcome: done}}
  - name: a message that only a person's change keeps from any step still reaches a person
    turns:
      - {message: Grr, facts: {intent: other}, staff: {team: mine, reply: We are on it.}}
      - {hand_back: true}
      - {message: Grr!, facts: {angry: true}, expect: {actions: [], hand_off: no_step}}
  - name: a sticky fact ends when staff solve the ticket
    turns:
      - {message: Where is it, facts: {intent: delivery}}
      - {message: Never mind}
      - {staff: {status: solved}, expect: {facts: {intent: other}}}
