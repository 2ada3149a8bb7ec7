# A starter policy for a shop whose customers cancel, change, return and exchange their orders in conversation.
#
#   A pending order      can be cancelled, or get another address, payment method or version of its items
#   A delivered order    can have items returned or exchanged, once
#
# Nothing is written until the customer has seen exactly what will be done, and has said yes.
# It calls the connection `shop` (see connections.yaml). The examples and the translations are model-written.
version: 1
name: retail
languages: [en, de, es, fr, zh]
translations: translations.yaml

actions:
  - name: customer                # their orders and payment methods, and so never anyone else's
    fresh_for: 10m
    do: {http: {connection: shop, get: "/customers/{{ requester.email }}"}}

requests:
  cancel_order:
    describe: cancel an order
    examples: requests.csv
    counter_examples: requests.csv        # its rows labelled `other`, which go to a person
    collect:
      order:
        <<: &an_order
          choose: results.customer.orders
          label: "{{ option.id }}, {{ option.lines | map(attribute='name') | unique | join(', ') }}"
          none: We find no order under your address.
        ask: Which order would you like to cancel?
      reason:
        values: [no longer needed, ordered by mistake]
        labels: {no longer needed: no longer needed, ordered by mistake: ordered by mistake}
        examples:
          no longer needed:
            - I have no need for it any more
            - I changed my mind
            - I found one elsewhere, so I do not want it now
            - We can do without it after all
            - Ich brauche es nicht mehr
            - Ya no lo necesito
            - Je n'en ai plus besoin
            - 我不需要了
          ordered by mistake:
            - I placed it accidentally
            - I clicked on buy by mistake
            - I never meant to order this
            - That order was an error on my part
            - Ich habe aus Versehen bestellt
            - Lo pedí por error
            - J'ai commandé par erreur
            - 我下错单了
        ask: Why would you like to cancel order {{ answers.order.id }}?
    require:
      - &from_the_owner           # anyone can forge a From address
        that: message.author.verified and message.author.email is same_address(requester.email)
        else: Please write to us from your account, so that we know that it is you.
      - that: answers.order.status == 'pending'
        else: Order {{ answers.order.id }} can no longer be cancelled.
    confirm: >-
      We will cancel order {{ labels.order }}, with the reason "{{ labels.reason }}", and refund what you paid.
      Shall we go ahead?
    # Cancelling, returning and exchanging each close an order to the others, whichever ticket asks.
    once: &one_an_order "{{ requester.email }} {{ answers.order.id }}"
    do:
      http:
        connection: shop
        post: /customers/{{ requester.email }}/orders/{{ answers.order.id }}/cancellation
        json: {reason: "{{ answers.reason }}"}
        idempotent: true
    reply: >-
      Order {{ answers.order.id }} is cancelled. A gift card is refunded at once, and any other payment method within
      5 to 7 business days.

  change_address:
    describe: change the shipping address of an order
    examples: requests.csv
    collect:
      order: {<<: *an_order, ask: "Which order should go to another address?"}
      address:
        # A US address. The street, an optional second line, the city, and the state with its ZIP code.
        pattern: &an_address '(?<![\w#])\d{1,6} (?:\d+[a-z]{2}\b|[^\d,\n])[^\d,\n]{0,40}, (?:[^,\n]{1,30}, )?[^\d,\n]{2,30}, [A-Za-z]{2},? \d{5}(?!\d)'
        ask: >-
          To which address should order {{ answers.order.id }} go?
          Please write it like this: 12 Oak Street, Apt 3, Salem, OR 97301.
    require:
      - *from_the_owner
      - &still_pending
        that: answers.order.status == 'pending'
        else: Order {{ answers.order.id }} can no longer be changed.
    confirm: We will ship order {{ answers.order.id }} to {{ answers.address }}. Shall we go ahead?
    do:
      http:
        connection: shop
        post: /customers/{{ requester.email }}/orders/{{ answers.order.id }}/address
        json: &address_in_parts   # [:-7] leaves off the ZIP code, and any comma before it
          address1: "{{ answers.address.split(', ')[0] }}"
          address2: "{{ answers.address[:-7].split(', ')[1:-2] | join }}"
          city: "{{ answers.address[:-7].split(', ')[-2] }}"
          state: "{{ answers.address.split()[-2][:2] | upper }}"
          zip: "{{ answers.address.split()[-1] }}"
          country: USA
        idempotent: true
    reply: Order {{ answers.order.id }} will go to the new address.

  change_default_address:
    describe: change the default address of your account
    examples: requests.csv
    collect:
      address:
        pattern: *an_address
        ask: "What is your new default address? Please write it like this: 12 Oak Street, Apt 3, Salem, OR 97301."
    require: *from_the_owner
    confirm: We will make {{ answers.address }} your default address. Shall we go ahead?
    do:
      http: {connection: shop, post: "/customers/{{ requester.email }}/address", json: *address_in_parts, idempotent: true}
    reply: Your default address is changed. It applies to the orders that you place from now on.

  change_payment:
    describe: pay for an order in another way
    examples: requests.csv
    collect:
      order: {<<: *an_order, ask: "Which order would you like to pay for in another way?"}
      payment:
        choose: results.customer.payment_methods | rejectattr('id', 'eq', answers.order.payments[0].payment_method_id)
        label: &a_method "{{ option.name }}"
        ask: How would you like to pay for order {{ answers.order.id }}?
        none: Your account has no other payment method.
    require:
      - *from_the_owner
      - *still_pending
      - that: answers.order.payments | length == 1
        else: The payment method of order {{ answers.order.id }} has been changed before, and cannot be changed again.
      - that: answers.payment.source != 'gift_card' or answers.payment.balance >= answers.order.payments[0].amount
        else: &too_little Your gift card has only {{ answers.payment.balance | money('USD') }} left, which is not enough.
    confirm: >-
      We will charge {{ answers.order.payments[0].amount | money('USD') }} for order {{ answers.order.id }} to your
      {{ labels.payment }}, and refund the earlier payment. Shall we go ahead?
    once: "{{ requester.email }} {{ answers.order.id }} payment"
    do:
      http:
        connection: shop
        post: /customers/{{ requester.email }}/orders/{{ answers.order.id }}/payment
        json: {payment_method_id: "{{ answers.payment.id }}"}
        idempotent: true
    reply: Order {{ answers.order.id }} is now paid with your {{ labels.payment }}.

  return_items:
    describe: return items of an order
    examples: requests.csv
    collect:
      order: {<<: *an_order, ask: "From which order would you like to return something?"}
      lines:
        <<: &some_lines
          choose: answers.order.lines
          many: true
          label: "{{ option.name }} ({{ option.options | items | map('join', ': ') | join(', ') }})"
        ask: Which items of order {{ answers.order.id }} would you like to return?
      payment:                    # the method that paid, or a gift card
        choose: >-
          (results.customer.payment_methods | selectattr('id', 'eq', answers.order.payments[0].payment_method_id)
          + results.customer.payment_methods | selectattr('source', 'eq', 'gift_card')) | unique
        label: *a_method
        ask: Where should the refund for your return from order {{ answers.order.id }} go?
    require:
      - *from_the_owner
      - that: answers.order.status == 'delivered'
        else: >-
          We cannot take items of order {{ answers.order.id }} back. An order must have been delivered, and can have
          one return or exchange.
    confirm: |-
      We will take back these items of order {{ answers.order.id }}:
      {% for line in labels.lines %}- {{ line }}
      {% endfor %}The refund of {{ answers.lines | sum(attribute='price') | money('USD') }} goes to your {{ labels.payment }}. Shall we go ahead?
    once: *one_an_order
    do:
      http:
        connection: shop
        post: /customers/{{ requester.email }}/orders/{{ answers.order.id }}/return
        json:
          item_ids: "{{ answers.lines | map(attribute='item_id') | list }}"
          payment_method_id: "{{ answers.payment.id }}"
        idempotent: true
    reply: Your return for order {{ answers.order.id }} is booked. An email will tell you how to send the items back.

  # Customers say the same before and after delivery, so this is one request, and the order's status picks the call.
  exchange_items:
    describe: exchange items for another version
    examples: requests.csv
    collect:
      order: {<<: *an_order, ask: "In which order would you like to exchange something?"}
      lines: {<<: *some_lines, ask: "Which items of order {{ answers.order.id }} would you like to exchange?"}
      versions:
        for_each: answers.lines
        choose: results.variants[item.product_id] | selectattr('available') | rejectattr('item_id', 'eq', item.item_id)
        id: option.item_id
        label: "{{ option.options | items | map('join', ': ') | join(', ') }}"
        ask: >-
          Which version would you like instead of the {{ item.name }}
          ({{ item.options | items | map('join', ': ') | join(', ') }})?
        none: No other version of that item is in stock.
      payment:
        choose: results.customer.payment_methods
        label: *a_method
        ask: How shall we settle the price difference for order {{ answers.order.id }}?
    look_up:
      variants:
        fresh_for: 10m
        do:
          http:
            connection: shop
            get: /customers/{{ requester.email }}/variants
            query: {products: "{{ answers.lines | map(attribute='product_id') | unique | join(',') }}"}
    require:
      - *from_the_owner
      - that: answers.order.status in ['pending', 'delivered']
        else: >-
          We cannot exchange items of order {{ answers.order.id }}. That is possible once, while an order is pending or
          after it has been delivered.
      - that: >-
          answers.payment.source != 'gift_card'
          or answers.payment.balance >= answers.versions | sum(attribute='price') - answers.lines | sum(attribute='price')
        else: *too_little
    confirm: |-
      {% set more = answers.versions | sum(attribute='price') - answers.lines | sum(attribute='price') -%}
      We will replace these items of order {{ answers.order.id }}:
      {% for old, new in labels.lines | zip(labels.versions) %}- {{ old }} → ({{ new }})
      {% endfor %}The difference of {{ more | abs | money('USD') }} is {{ 'charged' if more > 0 else 'refunded' }} to your {{ labels.payment }}.
      After this the order cannot be changed or cancelled, so please check that no item is missing. Shall we go ahead?
    once: *one_an_order
    do:
      http:
        connection: shop
        post: >-
          /customers/{{ requester.email }}/orders/{{ answers.order.id }}/{{
          'exchange' if answers.order.status == 'delivered' else 'items' }}
        json:
          item_ids: "{{ answers.lines | map(attribute='item_id') | list }}"
          new_item_ids: "{{ answers.versions | map(attribute='item_id') | list }}"
          payment_method_id: "{{ answers.payment.id }}"
        idempotent: true
    reply: >-
      Your exchange for order {{ answers.order.id }} is booked.
      {%- if answers.order.status == 'delivered' %} An email will tell you how to send the items back.{% endif %}

  order_status:
    describe: know the status of an order
    examples: requests.csv
    collect:
      order: {<<: *an_order, ask: "Of which order would you like to know the status?"}
    require: *from_the_owner
    reply: "The status of order {{ answers.order.id }} is: {{ answers.order.status }}."

hand_off: {team: support}
