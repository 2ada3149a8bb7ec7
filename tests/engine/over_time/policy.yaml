version: 1
name: over-time
facts:
  intent: {from: text, values: [refund, delivery, other], default: other, sticky: true}
  angry: {from: text, default: false}
  tier: {from: record, values: [free, pro], expr: requester.tier, default: free}
  urgent: {from: record, expr: ticket.priority == 'urgent'}
  has_order_id: {from: record, expr: details.order_id is defined}
  order_is_theirs: {from: record, expr: results.look_up_order.email == message.author.email}
  nearly_late: {from: record, expr: sla.first_response == 'warning'}
  late: {from: record, expr: "'breached' in [sla.first_response, sla.next_response, sla.resolution]"}
  idle: {from: record, expr: timers.idle}
  warned: {from: agent}
  escalated: {from: agent}
  tracked: {from: agent, reset: on_message}
  reminded: {from: agent, reset: on_message}
  refunded: {from: agent, per: order_id}
details:
  order_id: {pattern: '[A-Z]{2}-\d{6}'}
goals:
  - {name: settle_refund, when: {intent: refund}, want: {refunded: true}}
  - {name: escalate, when: [{angry: true}, {late: true}], want: {escalated: true}}
  - {name: warn, when: {nearly_late: true}, want: {warned: true}}
  - {name: track, when: {intent: delivery}, want: {tracked: true}}
  - {name: follow_up, when: {idle: true, intent: delivery}, want: {reminded: true}}
actions:
  - {name: escalate, gives: {escalated: true}, do: {update: {team: escalations}}}
  - {name: warn, gives: {warned: true}, do: {note: Nearly late.}}
  - {name: remind, gives: {reminded: true}, do: {reply: "Has it come?"}}
  - name: send_tracking
    gives: {tracked: true}
    do: {reply: {text: It is on its way., status: pending, counts_as_response: true}}
  - name: ask_for_order_id
    needs: {has_order_id: false}
    gives: {has_order_id: true}
    wait: {for: customer, timeout: 7d, tries: 2}
    do: {reply: {text: "Which order?", status: pending}}
  - name: look_up_order
    needs: {has_order_id: true}
    gives: {order_is_theirs: true}
    fresh_for: 10m
    do: {http: {connection: shop, get: "/orders/{{ details.order_id }}"}}
  - name: refund
    needs: {order_is_theirs: true, refunded: false}
    gives: {refunded: true}
    approval: {role: lead, expires: 2d}
    do: {http: {connection: shop, post: /refunds, json: {amount: "{{ results.look_up_order.total }}"}}}
  - {name: voucher, needs: {order_is_theirs: true, urgent: true}, gives: {refunded: true}, cost: 9}
rules:
  - {name: refunds_need_a_person, never: refund, unless_approved: true}
timers:
  idle: {after: 3d, since: customer_message, while: {status: pending}}
calendars:
  office: {timezone: UTC, hours: {mon-fri: "09:00-17:00"}}
slas:
  - {name: urgent, when: {tier: pro, urgent: true}, first_response: 10m}
  - {name: pro, when: {tier: pro}, calendar: office, first_response: 1h, next_response: 4h, resolution: 16h, warn_at: 80%}
