scenarios:
  - name: the steps that all plausible plans begin with go ahead, and then the doubt hands off
    turns:
      - message: Where is it?!
        facts: {angry: true, intent: [delivery, other]}
        expect: {actions: [escalate, note_why], reply: false, hand_off: doubt}

  - name: a doubt about the first step does not hold back a later one that every plan has
    turns:
      - message: Where is it?
        facts: {angry: [false, true], intent: delivery}
        expect: {actions: [send_tracking], hand_off: doubt, outcome: handed_off, ticket: {team: support}}

  - name: a doubt about a goal that is already met is harmless
    turns:
      - message: Where is it?!
        facts: {angry: true, intent: delivery}
      - message: Well?
        facts: {angry: [false, true]}
        expect: {actions: [send_tracking], hand_off: false}

  - name: a refund never goes ahead on the likeliest reading alone
    author: {verified: true}
    turns:
      - message: About AB-123456.
        facts: {intent: [refund, delivery]}
        expect: {never: [look_up_order, refund], hand_off: doubt}

  - name: a sticky fact outlasts its default and a doubt, and yields to a confident reading
    turns:
      - &delivery
        message: Where is it?
        facts: {intent: delivery}
        expect: {actions: [send_tracking]}
      - message: It is AB-123456.
        expect: {facts: {intent: delivery}}
      - message: Or I might send it back.
        facts: {intent: [refund, other]}
        expect: {facts: {intent: delivery}, hand_off: false}
      - message: I want a refund.
        facts: {intent: refund}
        calls: {look_up_order: refused}
        expect: {facts: {intent: refund}}

  - name: a fact that is not sticky follows the newest message
    turns:
      - message: Outrageous!
        facts: {angry: true}
      - message: Sorry about that.
        expect: {facts: {angry: false}}

  - name: a sticky fact ends when the ticket is solved, and a detail stays
    turns:
      - *delivery
      - message: It is AB-123456.
      - staff: {status: solved}
      - message: Thanks!
        expect: {facts: {intent: other, has_order_id: true}, never: [send_tracking], ticket: {status: open}}

  - name: a sticky fact ends when the agent itself solves the ticket
    author: {verified: true}
    calls: {look_up_order: {result: {email: customer@example.test}}, refund: done}
    turns:
      - message: Please refund AB-123456.
        facts: {intent: refund}
      - message: Thanks. By the way, CD-654321 came today.
        expect: {facts: {intent: other}, never: [look_up_order, refund]}

  - name: only a customer's own message resets a fact
    turns:
      - *delivery
      - ticket: {tags: [late]}
        expect: {actions: [], hand_off: false}
      - staff: {note: The carrier is slow.}
        expect: {actions: [], hand_off: false}
      - message: I am away until Monday.
        automatic: true
        expect: {actions: [], hand_off: false}
      - *delivery

  - name: a message that leads to no step is handed off, and then the agent keeps quiet
    turns:
      - message: Do you have a shop in Lyon?
        expect: {hand_off: no_step}
      - message: And where is my parcel?!
        facts: {intent: delivery, angry: true}
        expect: {actions: [escalate, note_why], reply: false, hand_off: false, barred: {send_tracking: with_a_person}}

  - name: after a colleague's public reply the agent sends nothing, and escalation goes on
    turns:
      - *delivery
      - staff: {reply: I will look into it.}
      - message: Where is it?!
        facts: {angry: true}
        expect: {actions: [escalate, note_why], reply: false, note: An angry free customer, outcome: handed_off}

  - name: a priority that a person lowered stays, and nobody is told
    turns:
      - message: Outrageous!
        facts: {angry: true}
        expect: {ticket: {priority: urgent}}
      - staff: {priority: low}
        expect: {actions: [], ticket: {priority: low}, barred: {escalate: set_by_a_person}, hand_off: false}
      - message: Still outrageous!
        facts: {angry: true}
        expect: {never: [escalate], ticket: {priority: low}}

  - name: a priority that the helpdesk itself lowered is raised again
    turns:
      - message: Outrageous!
        facts: {angry: true}
      - ticket: {priority: low}
        expect: {actions: [escalate], ticket: {priority: urgent}}

  - name: a hand-off keeps the team that a person chose
    turns:
      - *delivery
      - staff: {team: logistics}
      - message: Refund me.
        facts: {intent: refund}
        expect: {hand_off: unmet_goal, ticket: {team: logistics}}

  - name: a record value outside the list takes the default
    requester: {tier: platinum}
    turns:
      - message: Outrageous!
        facts: {angry: true}
        expect: {facts: {tier: free}}
      - requester: {tier: pro}
        expect: {facts: {tier: pro}, actions: []}
