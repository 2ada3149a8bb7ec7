# A starter policy for operations alerts. A monitor opens a ticket for each alert, as an author with the role `system`.
#
#   Every alert       gets its service, metric and threshold as fields, and goes to the team that owns the service
#   A critical one    pages once for the incident; the leads hear of it if nobody takes the ticket in 15 minutes
#   A repeat          is linked to the first alert, and solved with it
#   A recovery        pages nobody
#
# It calls the connections `on_call` and `leads` (see connections.yaml), and never replies.
version: 1
name: alerts

facts:
  # Read from the alert's words. The examples are model-written; add your own alerts to them.
  metric:
    from: text
    describe: what the alert measures; availability if something is down or unreachable
    values: [cpu, memory, disk, latency, errors, availability, other]
    default: other
    sticky: true
    examples: metric.csv
  severity:
    from: text
    describe: critical if it needs someone now, warning if it can wait, resolved if the trouble is over
    values: [critical, warning, resolved]
    default: critical
    when_unsure: critical         # a needless page costs less than a missed one
    examples: severity.csv
    expr: >-                      # the monitor's own label outranks the model; put in what yours writes
      'resolved' if (ticket.title|default('')|lower).startswith('[resolved]')
      else 'critical' if 'severity=critical' in (ticket.title|default('') ~ ticket.body)|lower|replace(': ', '=')
      else 'warning' if 'severity=warning' in (ticket.title|default('') ~ ticket.body)|lower|replace(': ', '=')
      else none

  # Taken from the details below and from the ticket.
  service:                        # your services: list them here, in `service_name` and in the routes
    from: record
    values: [checkout, payments, search, database, gateway, other]
    expr: (details.service_label if details.service_label is defined else details.service_name)|lower
    default: other
  from_monitor: {from: record, expr: message.author.role == 'system', default: false}
  marked_resolved: {from: record, expr: "(ticket.title|lower).startswith('[resolved]')", default: false}
  linked: {from: record, expr: ticket.linked, default: false}
  duplicate: {from: record, expr: ticket.duplicate_of is defined, default: false}
  incident_over: {from: record, expr: ticket.original_solved, default: false}
  solved: {from: record, expr: "ticket.status in ['solved', 'closed']", default: false}
  ignored: {from: record, expr: timers.quarter_of_an_hour and ticket.assignee is not defined, default: false}

  # What the agent remembers having done.
  labelled: {from: agent}
  routed: {from: agent}
  paged: {from: agent}
  filed: {from: agent}
  closed: {from: agent}
  leads_told: {from: agent}

details:                          # each stands word for word in the alert; two different matches count as none
  service_label:                  # service=checkout
    pattern: '(?:(?<=service=)|(?<=service=")|(?<=[Ss]ervice: ))[A-Za-z][A-Za-z0-9_-]*'
  service_name:                   # a known name anywhere, for an alert without that label
    pattern: '(?i)(?<![a-z0-9])(?:checkout|payments|search|database|gateway)(?![a-z0-9])'
  threshold:                      # "threshold 90%", "above 800ms", "> 5s"
    pattern: |-
      (?ix)
      (?: (?<=threshold[ =]) | (?<=threshold:[ ]) | (?<=threshold[ ]of[ ]) | (?<=above[ ]) | (?<=below[ ])
        | (?<=[<>]) | (?<=[<>][ =]) | (?<=[<>]=[ ]) | (?<=schwellwert[ ]) | (?<=阈值) | (?<=阈值[ :：为]) )
      [0-9]+ (?:[.,][0-9]+)* (?: [ ]?% | [ ]?(?:ms|s|[kmgt]i?b)(?![a-z]) )?

timers:
  quarter_of_an_hour: {after: 15m, since: created, while: {status: [new, open]}}

goals:                            # the first matters most. What a person wrote has no goal, and is handed off
  - name: page_once
    when: {from_monitor: true, severity: critical, marked_resolved: false, solved: false}
    want: [{paged: true}, {duplicate: true}]
  - name: group_repeats
    when: {from_monitor: true, severity: [critical, warning], solved: false}
    want: {linked: true}
  - name: reach_the_owner
    when: {from_monitor: true}
    want: {labelled: true, routed: true}
  - name: keep_repeats_out_of_the_way
    when: {duplicate: true, incident_over: false, solved: false}
    want: {filed: true}
  - name: close_what_is_over      # never on the model's word alone: a recovery with no label stays with its team
    when: [{incident_over: true}, {from_monitor: true, marked_resolved: true}]
    want: {closed: true}
  - name: chase
    when: {paged: true, ignored: true}
    want: {leads_told: true}

actions:
  # An incident is one service, metric and severity, so a warning that turns critical still pages.
  # Where the service or the metric is not known, only an alert with the same title is a repeat.
  - name: link_alert
    needs: {from_monitor: true, linked: false}
    gives: {linked: true}
    do:
      link:
        similarity: 0.5
        within: 4h
        same: >-
          {{ facts.service }} {{ facts.metric }} {{ facts.severity }}
          {{ ticket.title|default(ticket.body) if 'other' in [facts.service, facts.metric] else '' }}
  - name: page_on_call
    needs: {from_monitor: true, severity: critical, marked_resolved: false, linked: true, duplicate: false,
            paged: false}
    gives: {paged: true}
    do:
      notify:
        connection: on_call
        text: >-
          Critical alert in ticket {{ ticket.id }}. Service: {{ facts.service }}. Metric: {{ facts.metric }}.
          Threshold: {{ details.threshold | default('not given') }}.
        idempotent: true          # if the answer is lost, a second page is better than none
  - name: label
    gives: {labelled: true}
    do:
      update:
        priority: "{{ {'critical': 'urgent', 'warning': 'normal', 'resolved': 'low'}[facts.severity] }}"
        fields:
          service: "{{ facts.service }}"
          metric: "{{ facts.metric }}"
          threshold: "{{ details.threshold | default('not given') }}"

  - name: route_to_commerce
    needs: {service: [checkout, payments]}
    gives: {routed: true}
    do: {update: {team: commerce}}
  - name: route_to_data
    needs: {service: [search, database]}
    gives: {routed: true}
    do: {update: {team: data}}
  - name: route_to_operations     # dearer, so it gets only what no other team owns
    gives: {routed: true}
    cost: 2
    do: {update: {team: operations}}

  - name: file_repeat
    needs: {duplicate: true}
    gives: {filed: true}
    do: {update: {status: pending, add_tags: [repeat], fields: {incident: "{{ ticket.duplicate_of }}"}}}
  - name: close
    needs: [{incident_over: true}, {marked_resolved: true}]
    gives: {closed: true}
    do: {update: {status: solved}}
  - name: tell_leads
    needs: {paged: true}
    gives: {leads_told: true}
    do:
      notify:
        connection: leads
        text: "Nobody has taken the critical alert {{ ticket.id }} ({{ facts.service }}) in 15 minutes."
        idempotent: true

rules:                            # what must never happen, whatever is changed above
  - {name: only_monitors_page, never: page_on_call, when: {from_monitor: false}}
  # Not a rule on `severity`: a rule holds for every value that is plausible, and so would stop a page in doubt.
  - {name: recoveries_never_page, never: page_on_call, when: {marked_resolved: true}}
  - {name: repeats_never_page, never: page_on_call, when: [{linked: false}, {duplicate: true}]}
  - {name: never_page_twice, never: page_on_call, when: {paged: true}}
  - {name: never_close_on_a_guess, never: close, when: {incident_over: false, marked_resolved: false}}

hand_off: {team: operations}
