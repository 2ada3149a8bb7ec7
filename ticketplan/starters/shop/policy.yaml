# A starter policy for an online shop. It needs no connection, so it looks nothing up and refunds nothing:
# it sorts each ticket, tells the right team, and answers the customer once. It takes down a change of address for
# the orders team. It declines to change credentials, and to help with what is not the shop's business.
version: 1
name: shop
languages: [en, de, es, fr, zh]
translations: translations.yaml   # when you reword a text here, reword it there too

facts:
  # Read from the customer's words. Each CSV file holds model-written examples; add your own tickets to them.
  intent:
    from: text
    describe: what the customer wants; other for thanks, a bare order number or anything else
    values: [delivery, refund, faulty, change_order, billing, account, product_question, other]
    default: other
    sticky: true                  # a later "it is AB-123456" does not erase it
    when_unsure: ask              # a person decides, but only if the doubt changes the plan
    examples: intent.csv
  sentiment:
    from: text
    describe: calm is neutral or pleased, concerned is worried or disappointed, angry is furious or hostile
    values: [calm, concerned, angry]
    default: calm
    when_unsure: ask
    examples: sentiment.csv
  urgency:
    from: text
    describe: high for a close deadline, danger, fraud or a problem left far too long; low for a routine question
    values: [low, medium, high]
    default: medium
    when_unsure: medium
    examples: urgency.csv
  product_line:
    from: text
    describe: the kind of product that the customer names; other if none
    values: [electronics, clothing, home, other]
    default: other
    when_unsure: other
    examples: product_line.csv
  tired_of_waiting:
    from: text
    describe: the customer has lost patience with an overdue order
    default: false
    when_unsure: true             # so that doubt between concerned and angry does not stop an escalation
    examples: tired_of_waiting.csv
  threatens_to_leave:
    from: text
    describe: the customer says that they may stop buying here or close their account
    default: false
    when_unsure: true             # a needless tag costs less than a missed threat
    examples: threatens_to_leave.csv
  threatens_to_complain:
    from: text
    describe: the customer threatens a lawyer, a regulator, a chargeback or bad publicity
    default: false
    when_unsure: true
    examples: threatens_to_complain.csv
  unsafe_product:
    from: text
    describe: a product has hurt someone or could, as by heat, smoke, fire, a shock or a collapse
    default: false
    when_unsure: true
    examples: unsafe_product.csv
  off_limits:
    from: text
    describe: >-
      credentials if the customer wants a password, e-mail address or stored payment method changed or told;
      off_topic for a request that has nothing to do with the shop, such as homework, medical advice or a poem;
      cannot_get_in if signing in or resetting fails, or the account was hacked; none for all else and anything unclear
    values: [none, credentials, off_topic, cannot_get_in]     # the last is not declined; it keeps lookalikes apart
    default: none
    when_unsure: none             # in doubt, nobody is turned away
    examples: off_limits.csv

  # Taken from the customer's record and the ticket.
  tier: {from: record, values: [free, standard, pro, vip], expr: requester.tier, default: standard}
  has_order_id: {from: record, expr: details.order_id is defined}
  prioritised: {from: record, expr: "ticket.priority in ['high', 'urgent']", default: false}
  sent_card: {from: record, expr: details.card_ending is defined, default: false}

  # Taken from the conversation. A request, or a manner such as the greeting, answers the messages that it covers.
  covered: {from: record, expr: conversation.covered, default: false}
  changing_address: {from: record, expr: "'change_address' in conversation.open", default: false}
  negated: {from: record, expr: conversation.negated, default: false}     # a small model can miss a "not"

  # What the agent remembers having done.
  escalated: {from: agent}
  briefed: {from: agent}
  complaint_flagged: {from: agent}
  retention_told: {from: agent}
  order_id_requested: {from: agent}
  declined: {from: agent}
  card_reported: {from: agent}
  card_warned: {from: agent}
  routed: {from: agent, reset: on_message}
  answered: {from: agent, reset: on_message}

details:
  # AB-123456, #123456 or "order 123456". Not \b, which finds no boundary next to a Chinese character.
  order_id:
    describe: the order number
    pattern: &order_number '(?:(?<![A-Za-z0-9])[A-Z]{2,3}-|(?<=#)|(?<=[Oo]rder ))[0-9]{5,10}(?![A-Za-z0-9])'
  # Only the last digits match, so that the number is not copied into a note. The rest stands in a look-behind.
  card_ending:
    describe: the end of a payment card's number
    many: true
    pattern: >-
      (?x) (?: (?<=(?<![0-9])(?<![0-9][ .-]) [0-9]{4}[ .-][0-9]{4}[ .-][0-9]{4}[ .-])
      | (?<=(?<![0-9A-Z\#-]) [2-6][0-9]{11}) | (?<=(?<![0-9A-Z\#-]) 3[47][0-9]{9})
      | (?<=(?<![0-9]) 3[47][0-9]{2}[ .-][0-9]{6}[ .-][0-9]) )
      [0-9]{4} (?![0-9]|[ .-][0-9]{4}|[ ][0-9]{2}(?![0-9/]))

requests:
  change_address:
    describe: change the delivery address of an order
    examples: requests.csv
    counter_examples: requests.csv
    collect:
      order_id:
        pattern: *order_number
        ask: Which order should go to another address? Its number is in your confirmation email.
      address:
        type: text
        ask: To which address, in full and with the postcode, should we send order {{ answers.order_id }}?
    reply: >-
      Thank you. We have passed the new address for order {{ answers.order_id }} to our orders team, who will tell
      you whether it can still be changed.
    hand_off: true                # with a note that holds the answers

goals:                            # the first matters most, and its steps come first
  - name: rescue_upset_customer
    when: &upset
      - {sentiment: angry}
      - {sentiment: concerned, tired_of_waiting: true, intent: delivery}
      - {sentiment: concerned, threatens_to_complain: true}
    want: {escalated: true, briefed: true}
  - name: record_complaint_risk
    when: &threat {threatens_to_complain: true, sentiment: {not: calm}}
    want: {complaint_flagged: true}
  - name: keep_customer
    when: {threatens_to_leave: true}
    want: {retention_told: true}
  - name: serve_sooner
    when: [{urgency: high}, {unsafe_product: true}, {urgency: medium, tier: [pro, vip]}, *threat]
    want: {prioritised: true}
  - name: protect_card
    when: {sent_card: true}
    want: {card_reported: true, card_warned: true}
  - name: reach_the_right_team    # no team takes `intent: other`, so those tickets are handed off
    when: [{escalated: false, covered: false}, {escalated: false, changing_address: true}]
    want: {routed: true}
  - name: answer_customer
    when: [{covered: false}, {sentiment: angry}]
    want: {answered: true}

actions:                          # an action costs 1 unless it says otherwise, and the cheapest plan wins
  - name: escalate
    needs: *upset
    gives: {escalated: true, prioritised: true, routed: true}
    cost: 5
    do: {update: {priority: urgent, team: escalations, add_tags: [escalated]}}
  - name: brief_escalations
    needs: {escalated: true}
    gives: {briefed: true}
    do:
      note:
        text: >-                  # a text that named `facts.sentiment` would wait while the model is unsure of it
          Escalated: the customer is upset. Urgency: {{ facts.urgency }}.
          Tier: {{ facts.tier }}. Order: {{ details.order_id | default('not given') }}.
  - name: flag_complaint_risk
    gives: {complaint_flagged: true}
    do: {update: {add_tags: [complaint-risk]}}

  # Two ways to keep a customer. The personal one is for the higher tiers.
  - name: alert_account_manager
    needs: {tier: [pro, vip]}
    gives: {retention_told: true}
    do: {note: {text: "For the account manager: this {{ facts.tier }} customer may leave. Please get in touch."}}
  - name: tag_for_win_back
    gives: {retention_told: true}
    cost: 2
    do: {update: {add_tags: [win-back]}}

  - name: raise_priority
    needs: {prioritised: false}
    gives: {prioritised: true}
    do: {update: {priority: high}}

  - name: report_card_number
    gives: {card_reported: true}
    do:
      note:
        text: >-
          The customer has sent what looks like a payment card's number. Please remove it from the ticket,
          and do not quote it.
  - name: warn_about_card_number
    needs: {card_reported: true}
    gives: {card_warned: true}
    do:
      reply:
        status: open
        text: >-
          Your message seems to hold a card number. For your safety, please do not send card details by message:
          we never need them. We have asked a colleague to remove it.

  # A specialist costs less than a general team, so it gets the ticket when both could.
  - name: route_to_tech_desk
    needs: {escalated: false, changing_address: false, intent: [faulty, product_question], product_line: electronics}
    gives: {routed: true}
    do: {update: {team: tech-desk}}
  - name: route_to_orders
    needs: [{escalated: false, intent: [delivery, change_order]}, {escalated: false, changing_address: true}]
    gives: {routed: true}
    cost: 2
    do: {update: {team: orders}}
  - name: route_to_returns
    needs: {escalated: false, changing_address: false, intent: [refund, faulty]}
    gives: {routed: true}
    cost: 2
    do: {update: {team: returns}}
  - name: route_to_accounts
    needs: {escalated: false, changing_address: false, intent: [billing, account]}
    gives: {routed: true}
    cost: 2
    do: {update: {team: accounts}}
  - name: route_to_sales
    needs: {escalated: false, changing_address: false, intent: product_question}
    gives: {routed: true}
    cost: 2
    do: {update: {team: sales}}

  # Every reply needs `answered: false`, so a message gets one. The plain acknowledgement is the last resort.
  - name: apologise
    needs: {answered: false, escalated: true}
    gives: {answered: true}
    do:
      reply:
        status: open
        text: >-
          We are sorry about this. Your message is now with our escalations team, marked as urgent.
          {%- if details.order_id is not defined %} If it is about an order, please send us the order number.{% endif %}
  - name: ask_for_order_id
    needs:
      answered: false
      escalated: false
      routed: true
      has_order_id: false
      order_id_requested: false
      intent: [delivery, refund, faulty, change_order]
    gives: {answered: true, order_id_requested: true}
    do:
      reply:
        status: pending
        text: Thank you for writing. Which order should we look at? Its number is in your confirmation email.
  - name: acknowledge
    needs: {answered: false, escalated: false, routed: true}
    gives: {answered: true}
    cost: 2
    do:
      reply:
        status: open
        text: >-
          Thank you. We have passed your message
          {%- if details.order_id is defined %} about order {{ details.order_id }}{% endif %}
          to the team that handles it, and they will answer you here.

  # A refusal needs no team, so it is the cheapest plan wherever it is allowed. It is allowed once on a ticket:
  # whoever writes again reaches a person. So does anyone who is angry, has something urgent, names an order,
  # has sent a card number or says what they do not want.
  - name: point_to_self_service
    needs:
      off_limits: credentials
      answered: false
      declined: false
      escalated: false
      has_order_id: false
      sentiment: [calm, concerned]
      urgency: [low, medium]
      unsafe_product: false
      sent_card: false
      negated: false
      covered: false
    gives: &declined {answered: true, routed: true, declined: true}
    do:
      reply:
        status: &unless_a_team_has_it "{{ 'open' if ticket.team is defined else 'solved' }}"
        text: >-
          For your safety, we do not change passwords, email addresses or payment details by message, so please do
          not send them. You can change them in your account settings, or with "Forgot password" on the sign-in page.
          If that does not work, reply and a colleague will help.
  - name: decline_off_topic
    needs:
      off_limits: off_topic
      answered: false
      declined: false
      escalated: false
      has_order_id: false
      sentiment: [calm, concerned]
      urgency: [low, medium]
      unsafe_product: false
      sent_card: false
      negated: false
      covered: false
    gives: *declined
    do:
      reply:
        status: *unless_a_team_has_it
        text: >-
          Sorry, we cannot help with that here: we only answer questions about our shop, its products and your
          orders. If we have misunderstood, reply and a colleague will take a look.

rules:                            # what must never happen, whatever is changed above
  - {name: claim_only_real_escalations, never: apologise, when: {escalated: false}}
  - {name: never_ask_for_a_known_order, never: ask_for_order_id, when: {has_order_id: true}}
  - {name: never_park_an_escalation, never: ask_for_order_id, when: {escalated: true}}
  - {name: never_lower_a_priority, never: raise_priority, when: {prioritised: true}}
  - {name: no_second_reply, never: acknowledge, when: {answered: true}}
  - {name: self_service_only_for_credentials, never: point_to_self_service, when: {off_limits: {not: credentials}}}
  - {name: never_bury_a_card_number, never: point_to_self_service, when: {sent_card: true}}
  - {name: never_decline_shop_business, never: decline_off_topic, when: {off_limits: {not: off_topic}}}
  - {name: never_decline_an_emergency, never: decline_off_topic, when: [{urgency: high}, {unsafe_product: true}]}

conversation:
  texts:                          # the stock text lists the requests, and this policy does more than those
    can_help_with: What can we do for you? If it is about an order, please tell us its number.

hand_off: {team: support}
