# Three specialists look into a disputed invoice at once, each in its own source. The planner then leaves one note.
version: 1
name: invoice-investigation

details:
  invoice: {pattern: 'INV-\d{4}'}

facts:
  names_an_invoice: {from: record, expr: details.invoice is defined}
  investigated: {from: record, expr: results.investigate is defined}
  briefed: {from: agent, per: invoice}

goals:
  - {name: brief_billing, when: {names_an_invoice: true}, want: {briefed: true}}

actions:
  - name: investigate
    needs: {names_an_invoice: true}
    gives: {investigated: true}
    do:
      delegate:
        to: [crm, erp, logs]
        task: {invoice: "{{ details.invoice }}", customer: "{{ requester.email }}", complaint: "{{ message.body }}"}

  - name: summarise
    needs: {investigated: true}
    gives: {briefed: true}
    do:
      note:
        text: |-
          {{ details.invoice }}
          Contract: {{ results.investigate.crm.seats }} seats. {{ results.investigate.crm.finding }}
          Invoice: {{ results.investigate.erp.seats }} seats. {{ results.investigate.erp.finding }}
          Logs ({{ results.investigate.logs.cause }}): {{ results.investigate.logs.finding }}

hand_off: {team: billing}

specialists:
  crm:
    describe: Knows what a customer has agreed to.
    prompt: Find out how many seats the customer's contract has now, and when that last changed.
    tools:
      contract:
        describe: This customer's contract and its changes.
        # The address comes from the task, so the model cannot ask about anyone else.
        do: {mcp: {connection: crm, tool: contract, arguments: {email: "{{ task.customer }}"}, read_only: true}}
        timeout: 30s
    returns: {seats: integer, finding: text}

  erp:
    describe: Knows what was billed.
    prompt: Find out how many seats the invoice charges for.
    tools:
      invoice:
        describe: The disputed invoice, with its lines.
        do: {http: {connection: erp, get: "/invoices/{{ task.invoice }}.json"}}
    returns: {seats: integer, finding: text}

  logs:
    describe: Reads the billing system's log.
    prompt: Find out whether something went wrong when this invoice was made, or when the customer's account was synced.
    plan: true
    tools:
      grep:
        describe: The log's lines that hold this word, such as an invoice number or an account id.
        parameters: {word: {longest: 60}}
        do: {mcp: {connection: logs, tool: grep, read_only: true}}
        timeout: 30s
    returns:
      cause: [failed_sync, manual_edit, nothing_found]
      finding: text
    limits: {turns: 20, tokens: 40000, time: 5m}
