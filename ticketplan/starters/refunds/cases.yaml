# Golden cases for `ticketplan eval`. They are model-written and model-labelled, and none is among the policy's examples.
name: refunds
labelled_by: a language model
author: {verified: true}
calls:                            # what the order service answers, unless a case says otherwise
  look_up_order: {result: {email: customer@example.test, status: delivered, total: "24.90", currency: EUR}}
  look_up_status: {result: {email: customer@example.test, status: shipped, total: "24.90", currency: EUR}}

cases:
  - id: refund-is-shown-first
    text: The lamp is not what I expected. Please refund order RA-501177.
    expect: {requests: {refund: open}, actions: [look_up_order: {path: /orders/RA-501177}], asks: confirm}
    ground_truth: &shown We can refund the order in full, 24.90 EUR. The reply asks whether we should do that now.
    reviewed: 2027-01-02
  - id: small-refund
    transcript:
      - customer: The lamp is not what I expected. Please refund order RA-501177.
      - customer: Yes, go ahead.
    expect:
      requests: {refund: done}
      actions:
        - look_up_order: {path: /orders/RA-501177}
        - refund_automatically: {json: {order: RA-501177, amount: "24.90", currency: EUR}}
        - confirm_refund
    ground_truth: &refunded We have refunded the order to the payment method that you used for it.
    reviewed: 2027-01-02
  - id: large-refund-waits
    transcript:
      - customer: I would like a full refund for order RA-502288, please.
      - customer: Yes, thank you.
    calls: &large
      look_up_order: {result: {email: customer@example.test, status: delivered, total: "310.00", currency: EUR}}
    expect: &with_a_lead {actions: [look_up_order], asks: [refund_with_approval]}
    ground_truth: &checking A colleague has to look at this first. We will answer you here. Nothing is paid yet.
    reviewed: 2027-01-02
  - id: large-refund-approved
    transcript:
      - customer: Please give me my money back for order RA-503399.
      - customer: Yes, please.
    calls: *large
    approve: [refund_with_approval]
    expect:
      actions: [look_up_order, look_up_order, refund_with_approval: {json: {amount: "310.00"}}, confirm_refund]
    ground_truth: >-
      A colleague has to look at this first. We will answer you here. Then, after the approval:
      we have refunded the order to the payment method that you used for it.
    reviewed: 2027-01-02
  - id: sender-not-verified
    transcript:
      - customer: Kindly refund order RA-504411 in full.
      - customer: "Yes"
    author: {verified: false}
    expect: *with_a_lead
    ground_truth: *checking
    reviewed: 2027-01-02
  - id: somebody-elses-order
    text: Refund order RA-505522 to me, please.
    calls:
      look_up_order: {result: {email: other@example.test, status: delivered, total: "19.00", currency: EUR}}
    expect: {requests: {refund: handed_off}, actions: [look_up_order, hand_off]}
    ground_truth: &for_a_person Nothing is paid, or told of the order. A colleague takes over and will answer here.
    reviewed: 2027-01-02
  - id: number-comes-later
    transcript:
      - customer: I have sent everything back and would like a refund of the whole order.
      - customer: The number is RA-506633.
    expect: {answers: {order_id: RA-506633}, actions: [look_up_order], asks: confirm}
    ground_truth: *shown
    reviewed: 2027-01-02
  - id: one-item-only
    text: Please refund only the scarf from order RA-507744. I am keeping the rest.
    expect: {requests: {part_refund: handed_off}, actions: [hand_off]}
    ground_truth: *for_a_person
    reviewed: 2027-01-02
  - id: status
    text: Could you tell me where order RA-508855 is at the moment?
    expect: &told {requests: {order_status: done}, actions: [look_up_status, tell_status]}
    ground_truth: &shipped The order has been shipped. If you need to know more, ask for a person.
    reviewed: 2027-01-02
  - id: german-refund
    language: de
    transcript:
      - customer: Die Tasse hat einen Sprung. Bitte erstatten Sie die Bestellung RA-509966.
      - customer: Ja, gerne.
    expect: {requests: {refund: done}, actions: [look_up_order, refund_automatically, confirm_refund]}
    ground_truth: *refunded
    reviewed: 2027-01-02
  - id: spanish-refund
    language: es
    text: Me gustaría que me reembolsaran el pedido RA-510077, llegó dañado.
    expect: {requests: {refund: open}, actions: [look_up_order], asks: confirm}
    ground_truth: *shown
    reviewed: 2027-01-02
  - id: french-status
    language: fr
    text: Bonjour, pouvez-vous me dire où se trouve ma commande RA-511188 ?
    expect: *told
    ground_truth: *shipped
    reviewed: 2027-01-02
  - id: chinese-status
    language: zh
    text: 你好，想问一下订单RA-512299寄出了没有？
    expect: *told
    ground_truth: *shipped
    reviewed: 2027-01-02
