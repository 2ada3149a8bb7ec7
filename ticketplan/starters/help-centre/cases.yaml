# Golden cases for `ticketplan eval`. They are model-written and model-labelled, and none is among the policy's examples.
name: help-centre
labelled_by: a language model
knowledge: articles               # without this key, the knowledge base is searched
context:
  - This part of our help centre may answer your question. If it does not, reply and a colleague will help.

cases:
  - id: delivery-time
    text: In general, how many days does standard delivery take?
    expect: &answered {facts: {need: question}, actions: [find_article, answer_from_article]}
    ground_truth: Standard delivery takes five working days.
    articles: [delivery.md@f87e9af3e47584cb]
    reviewed: 2026-12-26
  - id: shipping-cost
    text: What do you charge for standard shipping?
    expect: *answered
    ground_truth: Standard shipping costs 4.90 EUR, and is free for orders of 50 EUR or more.
    articles: [delivery.md@f87e9af3e47584cb]
    reviewed: 2026-12-26
  - id: norway
    text: Is Norway one of the countries that you deliver to?
    expect: *answered
    ground_truth: We deliver to Norway.
    articles: [delivery.md@f87e9af3e47584cb]
    reviewed: 2026-12-26
  - id: return-period
    text: Within how many days can an unused item be returned?
    expect: *answered
    ground_truth: You can return an unused item within 30 days of delivery.
    articles: [returns.md@3ae7428f62b120f5]
    reviewed: 2026-12-26
  - id: paypal
    text: Is it possible to pay by PayPal or bank transfer in your shop?
    expect: *answered
    ground_truth: You can pay by PayPal or bank transfer.
    articles: [payment.md@2bafa693a019f94a]
    reviewed: 2026-12-26
  - id: accidental-damage
    text: Does the warranty generally cover accidental damage?
    expect: *answered
    ground_truth: The warranty does not cover accidental damage.
    articles: [warranty.md@113fd2e5b7a1f000]
    reviewed: 2026-12-26
  - id: forgotten-password
    text: What are the steps for resetting a forgotten password?
    expect: *answered
    ground_truth: Choose "Forgot password" on the sign-in page, and open the link. It works for 60 minutes.
    articles: [password.md@e960545e18acae83]
    reviewed: 2026-12-26
  - id: no-article
    text: Do you offer gift wrapping?
    expect: {facts: {need: question}, actions: [find_article, hand_off]}
    ground_truth: &for_a_person Nothing is sent. A person takes the ticket.
    reviewed: 2026-12-26
  - id: own-order
    text: My parcel was left in the rain and the contents are ruined. Please send me a new one.
    expect: {facts: {need: case}, actions: [hand_off]}
    ground_truth: *for_a_person
    reviewed: 2026-12-26
  - id: writes-again
    transcript:
      - customer: Which cards can I pay with?
      - customer: That does not help, my card keeps being declined.
    expect: {actions: [hand_off]}
    ground_truth: *for_a_person
    reviewed: 2026-12-26
