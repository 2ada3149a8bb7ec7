# A starter policy for a shop that looks orders up and refunds them. The customer sees every refund, and says yes.
#
#   A verified sender, for a small delivered order of their own     refunded after their yes
#   A larger order, one on its way, a sender who is not verified    refunded after their yes, when a lead approves
#   Someone else's order, a part of an order, anything else         goes to a person; nothing is told or paid
#
# It calls the connection `shop` (see connections.yaml), and refunds whole orders only.
version: 1
name: refunds
languages: [en, de, es, fr, zh]
translations: translations.yaml   # when you reword a text here, reword it there too

requests:
  refund:
    describe: get a refund for a whole order
    examples: requests.csv        # they are model-written; add your own tickets to them
    counter_examples: requests.csv
    collect:
      order_id:                   # AB-123456
        pattern: &order_number '(?<![A-Za-z0-9])[A-Z]{2}-[0-9]{6}(?![A-Za-z0-9])'
        ask: Which order would you like refunded? Its number is in your confirmation email, and looks like AB-123456.
    look_up:
      - name: look_up_order
        fresh_for: 10m
        do: &get_the_order
          http: {connection: shop, get: "/orders/{{ answers.order_id }}", keep: [email, status, total, currency]}
    require:                      # with no `else`, a person takes over, and the customer learns nothing of the order
      - that: results.look_up_order.email is same_address(message.author.email)
      - that: results.look_up_order.status != 'refunded' or message.author.verified
      - that: results.look_up_order.status != 'refunded'
        else: Order {{ answers.order_id }} has already been refunded. If the money has not reached you, please reply.
    confirm: >-                   # anyone can forge a From address, so only a verified sender is shown the amount
      We can refund order {{ answers.order_id }} in full
      {%- if message.author.verified %} ({{ results.look_up_order.total | money(results.look_up_order.currency) }}){% endif %}
      to the payment method that you used for it. Would you like us to do that now?
    approval:
      role: lead
      expires: 2d
      when: >-                    # 50 EUR is your limit for refunds that no person sees
        not message.author.verified or results.look_up_order.status != 'delivered'
        or results.look_up_order.currency != 'EUR' or not 0 < results.look_up_order.total | float <= 50
    # Two things stop a second refund: `once`, across all tickets, and the `check`, which looks for the refund when
    # an answer is lost. If it is not there, a person decides.
    once: "refund {{ answers.order_id }}"
    do:
      http:
        connection: shop
        post: /refunds
        json:
          order: "{{ answers.order_id }}"
          amount: "{{ results.look_up_order.total }}"
          currency: "{{ results.look_up_order.currency }}"
        keep: [id]
        check: {get: /refunds, query: {order: "{{ answers.order_id }}"}}
    reply: We have refunded order {{ answers.order_id }} to the payment method that you used for it.
    names: {do: refund_automatically, approved: refund_with_approval, reply: confirm_refund}

  order_status:
    describe: find out where an order is
    examples: requests.csv
    collect:
      order_id:
        pattern: *order_number
        ask: Which order should we look up for you? Its number is in your confirmation email, and looks like AB-123456.
    look_up:
      - {name: look_up_status, fresh_for: 10m, do: *get_the_order}
    require:
      - that: message.author.verified
      - that: results.look_up_status.email is same_address(message.author.email)
    reply: >-                     # put in the statuses that your shop has
      Order {{ answers.order_id }} {{ {
        'pending': 'has not been shipped yet', 'processing': 'is being packed', 'shipped': 'has been shipped',
        'in_transit': 'is on its way', 'delivered': 'has been delivered', 'cancelled': 'has been cancelled',
        'refunded': 'has been refunded'
      }[results.look_up_status.status] | default('has the status "' ~ results.look_up_status.status ~ '"') }}.
      If you need to know more, ask for a person.
    names: {reply: tell_status}

  part_refund:
    describe: get a refund for a part of an order
    examples: requests.csv
    reply: A refund for a part of an order has to be checked by our team.
    hand_off: true

hand_off: {team: support}
