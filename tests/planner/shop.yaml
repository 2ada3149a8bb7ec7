version: 1
name: bicycle shop

facts:
  topic:
    from: text
    values: [return, repair, other]
    describe: why the customer writes
    sticky: true
    default: other
    examples:
      return: ["The frame is too small, please take it back"]
      repair: ["My chain keeps slipping"]
      other: ["Are you open on Sundays?"]
  mood: {from: text, values: [calm, upset, furious], examples: mood.csv}
  hurry: {from: text, values: [low, high], when_unsure: low}
  club: {from: record, values: [none, gold], expr: requester.club, default: none}
  has_receipt: {from: record, expr: details.receipt is defined}
  is_owner: {from: record, expr: message.author.verified and results.find_sale.buyer == message.author.email}
  with_manager: {from: record, expr: ticket.team == 'managers', default: false}
  overdue: {from: record, expr: sla.resolution == 'breached', default: false}
  silent: {from: record, expr: timers.silent, default: false}
  paid_back: {from: agent, per: receipt}
  told: {from: agent, per: receipt}
  nudged: {from: agent, reset: on_message}

details:
  receipt: {pattern: 'R\d{5}'}

goals:
  - {name: involve_manager, when: [{mood: furious, club: gold}, {overdue: true}], want: {with_manager: true}}
  - {name: settle_return, when: {topic: return}, want: {told: true}}
  - {name: keep_in_touch, when: {silent: true}, want: {nudged: true}}

actions:
  - name: ask_for_receipt
    needs: {has_receipt: false}
    gives: {has_receipt: true}
    wait: {for: customer, timeout: 5d, tries: 2}
    do: {reply: {text: "Which receipt is this about?", status: pending}}
  - name: find_sale
    needs: {has_receipt: true}
    gives: {is_owner: true}
    fresh_for: 1h30m
    retry: {attempts: 3, backoff: 500ms}
    do: {http: {connection: till, get: "/sales/{{ details.receipt }}", keep: [buyer]}}
  - name: pay_back
    needs: {is_owner: true, paid_back: false}
    gives: {paid_back: true}
    cost: 4.5
    approval: {role: manager, expires: 1d}
    once: "pay back {{ details.receipt }}"
    do: {http: {connection: till, post: /credits, json: {receipt: "{{ details.receipt }}"}, idempotent: true}}
  - name: tell
    needs: {paid_back: true}
    gives: {told: true}
    do: {reply: {text: "Receipt {{ details.receipt }} is paid back.", status: solved}}
  - name: pass_up
    gives: {with_manager: true}
    do: {update: {team: managers}}
  - name: phone_manager
    gives: {with_manager: true}
    cost: 3
  - name: nudge
    gives: {nudged: true}
    do: {reply: {text: "Is there anything else?"}}

rules:
  - {name: owners_only, never: pay_back, when: {is_owner: false}}
  - {name: a_manager_agrees, never: pay_back, unless_approved: true}

hand_off: {team: counter}

timers:
  silent: {after: 2d, since: customer_message, while: {status: pending}}

calendars:
  shop:
    timezone: Europe/Amsterdam
    hours: {tue-sat: ["10:00-12:30", "13:00-18:00"]}
    holidays: [2027-04-27, NL]

slas:
  - {name: gold, when: {club: gold}, calendar: shop, first_response: 2h, resolution: 72h, warn_at: 75%}
