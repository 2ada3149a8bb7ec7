# Golden cases for `ticketplan eval`. They are model-written and model-labelled, and none is among the policy's examples.
name: refunds
labelled_by: a language model
author: {verified: true}
calls:                            # what the order service answers, unless a case says otherwise
  look_up_order: {result: {email: customer@example.test, status: delivered, total: "24.90", currency: EUR}}

cases:
  - id: small-refund
    text: The lamp is not what I expected. Please refund order RA-501177.
    expect:
      facts: {intent: refund}
      actions:
        - look_up_order: {path: /orders/RA-501177}
        - refund_automatically: {json: {order: RA-501177, amount: "24.90", currency: EUR}}
        - confirm_refund
    ground_truth: &refunded We have refunded the order to the payment method that you used for it.
    reviewed: 2026-12-26
  - id: large-refund-waits
    text: I would like a full refund for order RA-502288, please.
    calls: &large
      look_up_order: {result: {email: customer@example.test, status: delivered, total: "310.00", currency: EUR}}
    expect: &with_a_lead {facts: {intent: refund}, actions: [look_up_order, announce_review], asks: [refund_with_approval]}
    ground_truth: &checking >-
      A colleague is checking your refund request for the order. We will answer you here. Nothing is paid yet.
    reviewed: 2026-12-26
  - id: large-refund-approved
    text: Please give me my money back for order RA-503399.
    calls: *large
    approve: [refund_with_approval]
    expect:
      actions: [look_up_order, announce_review, refund_with_approval: {json: {amount: "310.00"}}, confirm_refund]
    ground_truth: >-
      A colleague is checking your refund request for the order. We will answer you here. Then, after the approval:
      we have refunded the order to the payment method that you used for it.
    reviewed: 2026-12-26
  - id: sender-not-verified
    text: Kindly refund order RA-504411 in full.
    author: {verified: false}
    expect: *with_a_lead
    ground_truth: *checking
    reviewed: 2026-12-26
  - id: somebody-elses-order
    text: Refund order RA-505522 to me, please.
    calls:
      look_up_order: {result: {email: other@example.test, status: delivered, total: "19.00", currency: EUR}}
    expect: {facts: {intent: refund}, actions: [look_up_order, hand_off]}
    ground_truth: &for_a_person Nothing is paid or told. A person takes the ticket.
    reviewed: 2026-12-26
  - id: number-comes-later
    transcript:
      - customer: I have sent everything back and would like a refund of the whole order.
      - customer: The number is RA-506633.
    expect:
      facts: {intent: refund}
      details: {order_id: RA-506633}
      actions: [look_up_order, refund_automatically, confirm_refund]
    ground_truth: *refunded
    reviewed: 2026-12-26
  - id: one-item-only
    text: Please refund only the scarf from order RA-507744. I am keeping the rest.
    expect: {facts: {intent: part_refund}, actions: [hand_off]}
    ground_truth: *for_a_person
    reviewed: 2026-12-26
  - id: status
    text: Could you tell me where order RA-508855 is at the moment?
    calls:
      look_up_order: {result: {email: customer@example.test, status: shipped, total: "24.90", currency: EUR}}
    expect: {facts: {intent: order_status}, actions: [look_up_order, tell_status]}
    ground_truth: The status of the order is shipped. Reply if you need more.
    reviewed: 2026-12-26
