# Each tenant gets a copy, with its own $connection and $mark. checker/story.py says the same in its own words.
version: 1
name: chaos

facts:
  intent: {from: text, values: [refund, pickup, voucher, tracking, stop]}
  on_hold: {from: record, expr: ticket.fields.hold}
  order_is_theirs: {from: record, expr: results.look_up.email == message.author.email}
  triaged: {from: record, expr: ticket.team == 'orders', default: false}
  settled: {from: agent}
  confirmed: {from: agent}
  tracked: {from: agent}
  stop_noted: {from: agent}

details:
  order_id: {pattern: 'AB-\d{6,}'}

goals:
  - {name: triage, want: {triaged: true}}
  - {name: settle, when: {intent: [refund, pickup, voucher], on_hold: false}, want: {confirmed: true}}
  - {name: confirm, when: {settled: true}, want: {confirmed: true}}
  - {name: track, when: {intent: tracking, on_hold: false}, want: {tracked: true}}
  - {name: stop, when: {intent: stop}, want: {stop_noted: true}}

actions:
  - name: triage
    gives: {triaged: true}
    do: {update: {team: orders}}
  - name: track
    needs: {triaged: true, intent: tracking, on_hold: false}
    gives: {tracked: true}
    do: {reply: {text: "track: $mark {{ requester.email }}"}}
  - name: note_stop
    needs: {triaged: true, intent: stop}
    gives: {stop_noted: true}
    do: {note: {text: "note_stop: $mark {{ requester.email }}"}}
  - name: look_up
    needs: {triaged: true}
    gives: {order_is_theirs: true}
    timeout: $timeout
    # Enough for any run of bad luck, since giving up would pass for a loss.
    retry: {attempts: 50, max_backoff: 2s}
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
  - name: confirm
    needs: {settled: true}
    gives: {confirmed: true}
    do: {reply: {text: "confirm: $mark {{ requester.email }}"}}

hand_off: {team: support}
