# Each tenant gets a copy, with its own $connection and $mark. checker/story.py says the same in its own words.
version: 1
name: chaos

facts:
  intent: {from: text, values: [refund, pickup, voucher, credit, review, payout, tracking, faq, audit, stop, other]}
  on_hold: {from: record, expr: ticket.fields.hold}
  routine: {from: record, expr: ticket.fields.routine}
  order_is_theirs: {from: record, expr: results.look_up.email == message.author.email}
  triaged: {from: record, expr: ticket.team == 'orders', default: false}
  article_found: {from: record, expr: results.find.found}
  investigated: {from: record, expr: results.investigate is defined}
  settled: {from: agent, per: order_id}
  confirmed: {from: agent}
  tracked: {from: agent}
  answered: {from: agent}
  reported: {from: agent}
  stop_noted: {from: agent}

details:
  order_id: {pattern: 'AB-\d{6,}'}

goals:
  - {name: triage, want: {triaged: true}}
  - {name: settle, when: {intent: [refund, pickup, voucher, credit, review, payout], on_hold: false}, want: {confirmed: true}}
  - {name: confirm, when: {settled: true}, want: {confirmed: true}}
  - {name: track, when: {intent: tracking, on_hold: false}, want: {tracked: true}}
  - {name: answer, when: {intent: faq, on_hold: false}, want: {answered: true}}
  - {name: report, when: {intent: audit, on_hold: false}, want: {reported: true}}
  - {name: stop, when: {intent: stop}, want: {stop_noted: true}}

actions:
  - name: triage
    gives: {triaged: true}
    do: {update: {team: orders}}
  - name: track
    needs: {triaged: true, intent: tracking, on_hold: false}
    gives: {tracked: true}
    do: {reply: {counts_as_response: true, text: "track: $mark {{ requester.email }}"}}
  - name: find
    needs: {triaged: true}
    gives: {article_found: true}
    do: {search: {query: parcels, by: text}}
  - name: answer
    needs: {article_found: true, intent: faq, on_hold: false}
    gives: {answered: true}
    do: {reply: {counts_as_response: true, draft: true}}
  - name: investigate
    needs: {triaged: true}
    gives: {investigated: true}
    do: {delegate: {to: auditor, task: {order: "{{ details.order_id }}"}}}
  - name: report
    needs: {investigated: true, intent: audit, on_hold: false}
    gives: {reported: true}
    do: {reply: {counts_as_response: true, text: "report: {{ results.investigate.auditor.finding }}"}}
  - name: note_stop
    needs: {triaged: true, intent: stop}
    gives: {stop_noted: true}
    do: {note: {text: "note_stop: $mark {{ requester.email }}"}}
  - name: look_up
    needs: {triaged: true}
    gives: {order_is_theirs: true}
    timeout: $timeout
    # Enough for any run of bad luck, since giving up would pass for a loss.
    retry: &patiently {attempts: 50, max_backoff: 2s}
    do: {http: {connection: $connection, get: "/look_up/{{ details.order_id }}"}}
  - name: refund
    needs: {intent: refund, on_hold: false, order_is_theirs: true, settled: false}
    gives: {settled: true}
    once: "refund {{ details.order_id }}"
    timeout: $timeout
    do:
      http:
        connection: $connection
        post: "/refund/{{ details.order_id }}"
        json: {for: "{{ requester.email }}", shop: $mark}
        idempotent: true
  - name: pickup
    needs: {intent: pickup, on_hold: false, order_is_theirs: true, settled: false}
    gives: {settled: true}
    timeout: $timeout
    do:
      http:
        connection: $connection
        post: "/pickup/{{ details.order_id }}"
        json: {for: "{{ requester.email }}", shop: $mark}
        check: {get: "/pickup/{{ details.order_id }}"}
  - name: voucher
    needs: {intent: voucher, on_hold: false, order_is_theirs: true, settled: false}
    gives: {settled: true}
    timeout: $timeout
    do:
      http:
        connection: $connection
        post: "/voucher/{{ details.order_id }}"
        json: {for: "{{ requester.email }}", shop: $mark}
  - name: credit
    needs: {intent: credit, on_hold: false, order_is_theirs: true, settled: false}
    gives: {settled: true}
    do:
      mcp:
        connection: $connection-mcp
        tool: credit
        arguments: {order: "{{ details.order_id }}", body: {for: "{{ requester.email }}", shop: $mark}}
  - name: review
    needs: {intent: review, on_hold: false, order_is_theirs: true, settled: false}
    gives: {settled: true}
    do: {a2a: {connection: $connection-a2a, text: "{{ details.order_id }}", data: {shop: $mark}}}
  - name: payout
    needs: {intent: payout, on_hold: false, order_is_theirs: true, settled: false, routine: true}
    gives: {settled: true}
    timeout: $timeout
    do: &pay_out
      http:
        connection: $connection
        post: "/payout/{{ details.order_id }}"
        json: {for: "{{ requester.email }}", shop: $mark}
        idempotent: true
        check: {get: "/payout/{{ details.order_id }}"}
  - name: payout_with_approval
    needs: {intent: payout, on_hold: false, order_is_theirs: true, settled: false, routine: false}
    gives: {settled: true}
    approval: {role: lead}
    timeout: $timeout
    do: *pay_out
  - name: confirm
    needs: {settled: true}
    gives: {confirmed: true}
    do: {reply: {counts_as_response: true, text: "confirm: $mark {{ requester.email }}"}}

specialists:
  auditor:
    prompt: Say what the order's invoice shows.
    tools:
      invoice:
        timeout: $timeout
        retry: *patiently
        do: {http: {connection: $connection, get: "/invoice/{{ task.order }}", keep: [shows]}}
    returns: {finding: text}

hand_off: {team: support}
