# A compliance desk. It clears a harmless reply by itself, and has a person decide on one that promises something.
version: 1
name: compliance-desk

facts:
  promises: {from: record, expr: "'guarantee' in message.body | lower or 'promise' in message.body | lower"}
  judged: {from: agent}

goals:
  - {name: judge, want: {judged: true}}

actions:
  - name: clear
    needs: {promises: false}
    gives: {judged: true}
    do: {update: {add_tags: [cleared], status: solved}}

  - name: clear_a_promise
    needs: {promises: true}
    gives: {judged: true}
    approval: {role: compliance}
    do: {update: {add_tags: [cleared], status: solved}}

  - name: turn_down
    gives: {judged: true}
    cost: 5
    do: {update: {add_tags: [turned_down], status: solved}}
