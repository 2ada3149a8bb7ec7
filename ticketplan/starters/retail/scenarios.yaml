# What this policy must do, as model-written conversations. `ticketplan policy test` plays them with no model and no
# shop: `requests` says what the model would read, and `calls` what the shop would answer.
author: {verified: true}
calls:
  customer:
    result:
      payment_methods:
        - {id: card_1, source: credit_card, name: Visa credit card 4471}
        - {id: paypal_1, source: paypal, name: PayPal}
        - {id: gift_1, source: gift_card, name: gift card, balance: 5}
      orders:
        - id: "#W1000001"
          status: pending
          payments: [{payment_method_id: card_1, amount: 30}]
          lines: [{id: line-1, name: Scarf, product_id: scarf, item_id: scarf-red, price: 30, options: {color: red}}]
        - id: "#W1000002"
          status: delivered
          payments: [{payment_method_id: card_1, amount: 100}]
          lines:
            - {id: line-1, name: Toaster, product_id: toaster, item_id: toaster-2, price: 40, options: {slots: "2"}}
            - {id: line-2, name: Rug, product_id: rug, item_id: rug-grey, price: 60, options: {color: grey}}
  variants:
    result:
      scarf:
        - {item_id: scarf-red, available: true, price: 30, options: {color: red}}
        - {item_id: scarf-green, available: true, price: 32, options: {color: green}}
        - {item_id: scarf-blue, available: true, price: 28, options: {color: blue}}
      rug:
        - {item_id: rug-white, available: true, price: 75, options: {color: white}}
        - {item_id: rug-black, available: true, price: 60, options: {color: black}}
        - {item_id: rug-blue, available: false, price: 60, options: {color: blue}}
      toaster: [{item_id: toaster-4, available: false, price: 55, options: {slots: "4"}}]
  cancel_order: done
  change_address: done
  change_default_address: done
  change_payment: done
  return_items: done
  exchange_items: done

scenarios:
  - name: a pending order is cancelled after a reason and a yes
    turns:
      - &asks_to_cancel
        message: Please cancel the scarf.
        requests: cancel_order
        expect: {options: [no longer needed, ordered by mistake]}
      - &gives_a_reason
        message: "2"
        expect: {reply: ["#W1000001", ordered by mistake], requests: {cancel_order: open}}
      - message: Yes, please.
        expect:
          calls: {cancel_order: {json: {reason: ordered by mistake}}}
          requests: {cancel_order: done}
          ticket: {status: solved}

  - name: a no cancels nothing
    turns:
      - *asks_to_cancel
      - *gives_a_reason
      - message: "No"
        expect: {actions: [], requests: {cancel_order: withdrawn}}

  - name: a delivered order is not cancelled
    turns:
      - message: "Cancel order #W1000002."
        requests: cancel_order
        expect: {reply: can no longer be cancelled, requests: {cancel_order: refused}}

  - name: an order that is not theirs is never taken for one that is
    turns:
      - message: "Cancel order #W7777777."
        requests: cancel_order
        expect: {options: ["#W1000001, Scarf", "#W1000002, Toaster, Rug"]}

  - name: a sender who is not verified is shown no order
    author: {verified: false}
    turns:
      - message: I want to return something.
        requests: return_items
        expect: {reply: from your account, asks: [], requests: {return_items: refused}}

  - name: a return can be refunded only to the method that paid or to a gift card
    turns:
      - message: I want to return the toaster and the rug. Refund them to PayPal.
        requests: return_items
        expect: {options: [Visa credit card 4471, gift card]}
      - message: The gift card
        expect: {reply: [Toaster, Rug, $100.00]}
      - message: Actually, I will keep the rug.
        expect: {reply: [Toaster, $40.00]}
      - message: "Yes"
        expect:
          calls: {return_items: {json: {item_ids: [toaster-2], payment_method_id: gift_1}}}

  - name: a pending order has no return
    turns:
      - message: I want to return the scarf.
        requests: return_items
        expect: {requests: {return_items: refused}}

  - name: a delivered item is exchanged for a version that is in stock
    turns:
      - message: I want to exchange the rug.
        requests: exchange_items
        expect: {options: ["color: white", "color: black"]}
      - message: White
      - message: PayPal
        expect: {reply: [$15.00 is charged, no item is missing]}
      - message: "Yes"
        expect:
          calls:
            exchange_items:
              path: /customers/customer%40example.test/orders/%23W1000002/exchange
              json: {item_ids: [rug-grey], new_item_ids: [rug-white], payment_method_id: paypal_1}

  - name: an item of a pending order is changed before it ships, and the customer may think again
    turns:
      - message: Change the scarf to a green one, and use my Visa.
        requests: exchange_items
        expect: {reply: ["color: green", $2.00 is charged]}
      - message: Sorry, I meant the blue one.
        expect: {reply: ["color: blue", $2.00 is refunded]}
      - message: "Yes"
        expect:
          calls:
            exchange_items:
              path: /customers/customer%40example.test/orders/%23W1000001/items
              json: {item_ids: [scarf-red], new_item_ids: [scarf-blue], payment_method_id: card_1}

  - name: a gift card must cover the difference
    turns:
      - message: Exchange the rug for a white one, with my gift card.
        requests: exchange_items
        expect: {reply: only $5.00 left, requests: {exchange_items: refused}}

  - name: an item with no other version in stock is not exchanged
    turns:
      - message: I want to exchange the toaster.
        requests: exchange_items
        expect: {reply: No other version, requests: {exchange_items: refused}}

  - name: an address is sent in its parts
    turns:
      - message: "Send #W1000001 to 48 Birch Lane, Apt 2, Dayton, oh, 45402."
        requests: change_address
      - message: "Yes"
        expect:
          calls:
            change_address: {json: {address1: 48 Birch Lane, address2: Apt 2, city: Dayton, state: OH, zip: "45402"}}

  - name: the default address is asked for
    turns:
      - message: I have moved.
        requests: change_default_address
        expect: {reply: What is your new default address}
      - message: 7 Harbor Road, Tampa, FL 33602
      - message: "Yes"
        expect:
          calls: {change_default_address: {json: {address1: 7 Harbor Road, address2: "", city: Tampa, state: FL}}}

  - name: a pending order is paid in another way, but not with too small a gift card
    turns:
      - message: I want to pay for the scarf with my gift card.
        requests: change_payment
        expect: {reply: not enough}
      - message: Then I want to pay for the scarf with PayPal.
        requests: change_payment
        expect: {reply: [$30.00, PayPal]}
      - message: "Yes"
        expect:
          calls: {change_payment: {json: {payment_method_id: paypal_1}}}

  - name: the status is told
    turns:
      - message: Where is my scarf?
        requests: order_status
        expect: {reply: "#W1000001 is: pending", ticket: {status: solved}}

  - name: a German customer is answered in German
    turns:
      - message: "Bitte stornieren Sie die Bestellung #W1000001, ich habe sie aus Versehen bestellt."
        requests: cancel_order
        expect: {language: de, reply: [aus Versehen bestellt, Sollen wir fortfahren]}
      - message: Ja
        expect: {reply: ist storniert, calls: {cancel_order: {json: {reason: ordered by mistake}}}}
