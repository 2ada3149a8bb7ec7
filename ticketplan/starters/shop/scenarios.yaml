# What this policy must do, as model-written conversations. `ticketplan policy test` plays them with no model:
# `facts` says what the model would read, and a text fact that is left out takes its default.
scenarios:
  - name: a delivery question goes to the orders team
    turns:
      - message: When will order AB-123456 arrive?
        facts: {intent: delivery}
        expect:
          actions: [route_to_orders, acknowledge]
          ticket: {team: orders, priority: normal}
          reply: about order AB-123456
          outcome: done

  - name: an angry customer is escalated once
    requester: {tier: pro}
    turns:
      - message: Three weeks and still no parcel. This is unacceptable!
        facts: {intent: delivery, sentiment: angry}
        expect:
          actions: [escalate, brief_escalations, apologise]
          ticket: {priority: urgent, team: escalations, tags: [escalated]}
          note: "Tier: pro"
      - after: 2h
        message: Well?!
        facts: {sentiment: angry}
        expect:
          actions: [apologise]

  - name: a missing order number is asked for, and the request is remembered
    turns:
      - message: The boots are too small, and I would like my money back.
        facts: {intent: refund}
        expect:
          actions: [route_to_returns, ask_for_order_id]
          outcome: waiting
      - after: 1d
        message: It is AB-123456.
        expect:
          actions: [route_to_returns, acknowledge]
          facts: {intent: refund, has_order_id: true}

  - name: faulty electronics go to the specialists
    turns:
      - message: The soundbar from order JK-105582 will not turn on.
        facts: {intent: faulty, product_line: electronics}
        expect:
          ticket: {team: tech-desk}
          never: [route_to_returns]

  - name: a VIP who may leave gets the account manager
    requester: {tier: vip}
    turns:
      - message: The fee went up again, and I am thinking of shopping elsewhere.
        facts: {intent: billing, threatens_to_leave: true}
        expect:
          actions: [alert_account_manager, raise_priority, route_to_accounts, acknowledge]

  - name: a doubt that does not change the plan is harmless
    turns:
      - message: About order AB-123456, can it come on Friday instead?
        facts: {intent: [delivery, change_order]}     # a list means that the model is unsure between them
        expect:
          actions: [route_to_orders, acknowledge]
          hand_off: false

  - name: a doubt that changes the plan goes to a person
    turns:
      - message: I seem to have paid too much for order AB-123456.
        facts: {intent: [billing, refund]}
        expect:
          actions: []
          hand_off: doubt
          ticket: {team: support}

  - name: what no team takes goes to a person
    turns:
      - message: Would you sponsor our school fair?
        expect:
          actions: []
          hand_off: unmet_goal

  - name: the agent does not talk over a colleague
    turns:
      - message: When will order AB-123456 arrive?
        facts: {intent: delivery}
      - staff: {reply: I am asking the carrier now.}
      - message: That is not good enough!
        facts: {sentiment: angry}
        expect:
          actions: [escalate, brief_escalations]
          reply: false

  - name: a dangerous product gets a higher priority
    turns:
      - message: The heater from order AB-123456 has started to smoke.
        facts: {intent: faulty, urgency: low, unsafe_product: true}
        expect:
          ticket: {priority: high, team: returns}

  - name: a password is not changed, and whoever is stuck then reaches the accounts team
    turns:
      - message: Please set my password to Sunflower77.
        facts: {intent: account, off_limits: credentials}
        expect:
          actions: [point_to_self_service]
          reply: account settings
          ticket: {status: solved}
      - after: 1h
        message: I cannot find that page. Please change it for me.
        facts: {intent: account, off_limits: credentials}
        expect:
          actions: [route_to_accounts, acknowledge]

  - name: an ordinary account question is not refused
    turns:
      - message: Where can I see my loyalty points?
        facts: {intent: account}
        expect:
          actions: [route_to_accounts, acknowledge]

  - name: an urgent password change goes to the accounts team
    turns:
      - message: Someone is in my account. Change the password at once!
        facts: {intent: account, off_limits: credentials, urgency: high}
        expect:
          actions: [raise_priority, route_to_accounts, acknowledge]

  - name: homework is declined once, and then a person looks
    turns:
      - message: Please write my essay on volcanoes.
        facts: {off_limits: off_topic}
        expect:
          actions: [decline_off_topic]
          outcome: done
      - message: You misunderstood me.
        facts: {off_limits: off_topic}
        expect:
          reply: false
          hand_off: unmet_goal

  - name: in doubt nobody is turned away
    turns:
      - message: Which of these is better for a bad back?
        facts: {intent: product_question, off_limits: [off_topic, none]}
        expect:
          actions: [route_to_sales, acknowledge]

  - name: a message that names an order is not declined
    turns:
      - message: Where is order AB-123456? And tell me a joke while I wait.
        facts: {intent: delivery, off_limits: off_topic}
        expect:
          actions: [route_to_orders, acknowledge]

  - name: a refusal does not close a ticket that a team is working on
    turns:
      - message: Does the desk come assembled?
        facts: {intent: product_question}
      - message: Also, write me a poem about desks.
        facts: {off_limits: off_topic}
        expect:
          actions: [decline_off_topic]
          ticket: {team: sales, status: open}

  - name: a change of address is taken down, and goes to the orders team
    turns:
      - message: I need to change my delivery address.
        facts: {intent: [change_order, account]}
        expect: {actions: [route_to_orders], asks: order_id}
      - message: AB-123456
        expect: {asks: address}
      - message: 12 Mill Lane, Leeds LS1 4AB
        expect: {reply: new address for order AB-123456, note: 12 Mill Lane, ticket: {team: orders}, hand_off: request}

  - name: a wish that the customer denies is not refused
    turns:
      - message: I don't need to change my password, just the invoice.
        facts: {intent: billing, off_limits: credentials}
        expect:
          actions: [route_to_accounts, acknowledge]

  - name: a card number is reported to staff, and the customer is warned
    turns:
      - message: Please use my new card, 4111 1111 1111 1111.
        facts: {intent: billing, off_limits: credentials}
        expect:
          actions: [report_card_number, warn_about_card_number, route_to_accounts, acknowledge]
          reply: do not send card details
          ticket: {status: open}

  - name: the customer is answered in their language
    turns:
      - message: ¿Cuándo llega mi pedido AB-123456?
        facts: {intent: delivery}
        expect: {language: es, reply: sobre el pedido AB-123456}
