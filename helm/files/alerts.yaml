# Prometheus' alert rules. They expect jobs whose names start with `ticketplan`.
# Installations are told apart by `namespace`, if there is such a label. Every clock reports the same gauges, hence `max`.
groups:
  - name: ticketplan-running
    rules:
      - alert: TicketplanUnwatched
        expr: >-
          count by (namespace) (up{job=~"ticketplan.*"}) unless count by (namespace) (ticketplan_reachable)
          or absent(up{job=~"ticketplan.*"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No clock reports. Timers and recovery may have stopped, and most other alerts cannot fire.
          runbook: docs/runbook.md#ticketplanunwatched
      - alert: TicketplanProcessDown
        expr: up{job=~"ticketplan.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} does not answer."
          runbook: docs/runbook.md#ticketplanprocessdown
      - alert: TicketplanServerUnreachable
        expr: max by (namespace, server) (ticketplan_reachable) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.server }} cannot be reached.
          runbook: docs/runbook.md#ticketplanserverunreachable
      - alert: TicketplanQueueStalled
        expr: >-
          max by (namespace, queue) (ticketplan_backlog_age_seconds) > 120
          unless sum by (namespace, queue) (rate(ticketplan_queue_wait_seconds_count[3m])) > 0
          unless label_replace(
            sum by (namespace) (rate(ticketplan_stage_seconds_count{stage="ingest"}[3m])), "queue", "events", "", ""
          ) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Work waits in the {{ $labels.queue }} queue, and none is being done.
          runbook: docs/runbook.md#ticketplanqueuestalled
      - alert: TicketplanBacklogOld
        expr: max by (namespace, queue) (ticketplan_backlog_age_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The oldest work in the {{ $labels.queue }} queue has waited {{ $value | humanizeDuration }}.
          runbook: docs/runbook.md#ticketplanbacklogold
      - alert: TicketplanWorkFailing
        expr: sum by (namespace, stage) (increase(ticketplan_work_failures_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Work in the {{ $labels.stage }} stage raises unexpected errors.
          runbook: docs/runbook.md#ticketplanworkfailing
      - alert: TicketplanMessagesGoingMissing
        expr: sum by (namespace, queue) (increase(ticketplan_republished_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Work in the {{ $labels.queue }} queue keeps having to be sent again.
          runbook: docs/runbook.md#ticketplanmessagesgoingmissing
      - alert: TicketplanChoreFailing
        expr: sum by (namespace, chore) (increase(ticketplan_chore_failures_total[3h])) >= 2
        labels: {severity: warning}
        annotations:
          summary: The clock's rounds of {{ $labels.chore }} fail.
          runbook: docs/runbook.md#ticketplanchorefailing

  - name: ticketplan-outside
    rules:
      - alert: TicketplanModelFailing
        expr: >-
          sum by (namespace, backend) (rate(ticketplan_model_errors_total[5m]))
          / sum by (namespace, backend) (rate(ticketplan_model_seconds_count[5m])) > 0.2
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls to the {{ $labels.backend }} model fail."
          runbook: docs/runbook.md#ticketplanmodelfailing
      - alert: TicketplanModelAccount
        expr: sum by (namespace, backend) (increase(ticketplan_model_errors_total{error="account"}[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: The provider of the {{ $labels.backend }} model turns calls down for its key, balance or address.
          runbook: docs/runbook.md#ticketplanmodelaccount
      - alert: TicketplanTokenBudgetSpent
        expr: sum by (namespace) (increase(ticketplan_over_budget_total[20m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Tickets wait because a tenant has spent its tokens for the day.
          runbook: docs/runbook.md#ticketplantokenbudgetspent
      - alert: TicketplanConnectionDown
        expr: max by (namespace) (ticketplan_in_line{reason="outage"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} tickets wait for a connection that is failing."
          runbook: docs/runbook.md#ticketplanconnectiondown
      - alert: TicketplanActionsFailing
        expr: >-
          sum by (namespace, kind) (increase(ticketplan_actions_total{outcome=~"retry|unknown|refused|failed"}[15m])) >= 5
          and sum by (namespace, kind) (rate(ticketplan_actions_total{outcome=~"retry|unknown|refused|failed"}[15m]))
          / sum by (namespace, kind) (rate(ticketplan_actions_total[15m])) > 0.25
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More than a quarter of the tries of {{ $labels.kind }} actions fail.
          runbook: docs/runbook.md#ticketplanactionsfailing
      - alert: TicketplanSourceInTrouble
        expr: max by (namespace, trouble) (ticketplan_sources_in_trouble) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A helpdesk's events may not be arriving ({{ $labels.trouble }}).
          runbook: docs/runbook.md#ticketplansourceintrouble

  - name: ticketplan-people
    rules:
      - alert: TicketplanWorkParked
        expr: max by (namespace, kind) (ticketplan_parked) > 0
        for: 10m
        labels: {severity: warning, audience: support}
        annotations:
          summary: "{{ $value }} parked {{ $labels.kind }}s wait for a person."
          runbook: docs/runbook.md#ticketplanworkparked
      - alert: TicketplanCustomerForgotten
        expr: max by (namespace) (ticketplan_forgotten) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} unanswered tickets are neither being worked nor on anyone's list."
          runbook: docs/runbook.md#ticketplancustomerforgotten
      - alert: TicketplanCustomerWaiting
        expr: max by (namespace) (ticketplan_unanswered_age_seconds) > 3 * 86400
        labels: {severity: warning, audience: support}
        annotations:
          summary: "A customer has waited for a person's answer for {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#ticketplancustomerwaiting
      - alert: TicketplanApprovalWaiting
        expr: max by (namespace) (ticketplan_approval_age_seconds) > 4 * 3600
        labels: {severity: warning, audience: support}
        annotations:
          summary: An approval has waited {{ $value | humanizeDuration }}.
          runbook: docs/runbook.md#ticketplanapprovalwaiting
      - alert: TicketplanSlaBreached
        expr: sum by (namespace, target) (increase(ticketplan_sla_alarms_total{state="breached"}[15m])) > 0
        labels: {severity: warning, audience: support}
        annotations:
          summary: Tickets have missed their {{ $labels.target }} target.
          runbook: docs/runbook.md#ticketplanslabreached
      - alert: TicketplanCapReached
        expr: sum by (namespace) (max by (namespace, reason) (ticketplan_in_line{reason=~"cap|helpdesk_cap"})) > 0
        for: 15m
        labels: {severity: warning, audience: support}
        annotations:
          summary: "{{ $value }} tickets wait because an action has reached its cap."
          runbook: docs/runbook.md#ticketplancapreached
      - alert: TicketplanDoubtHigh
        expr: >-
          sum by (namespace) (increase(ticketplan_readings_total{certainty!="sure"}[1h]))
          / (sum by (namespace) (increase(ticketplan_readings_total[1h])) >= 30) > 0.6
        for: 30m
        labels: {severity: warning, audience: support}
        annotations:
          summary: The model is unsure of {{ $value | humanizePercentage }} of the texts.
          runbook: docs/runbook.md#ticketplandoubthigh
  - name: ticketplan-quality
    rules:
      - alert: TicketplanEvalScoreLow
        expr: max by (namespace, metric) (ticketplan_eval_bad_nights) >= 3
        labels: {severity: warning, audience: support}
        annotations:
          summary: "{{ $labels.metric }} has had {{ $value }} bad nights in a row."
          runbook: docs/runbook.md#ticketplanevalscorelow
      - alert: TicketplanEvalJudgeChanged
        # One verdict in ten can change by chance, even at temperature 0.
        expr: max by (namespace, metric) (ticketplan_eval_judge_drift) > 0.15
        labels: {severity: warning}
        annotations:
          summary: The judge of {{ $labels.metric }} rules otherwise on {{ $value | humanizePercentage }} of the old answers.
          runbook: docs/runbook.md#ticketplanevaljudgechanged
      - alert: TicketplanEvalNotRunning
        expr: max by (namespace) (ticketplan_eval_age_seconds) > 50 * 3600
        labels: {severity: warning}
        annotations:
          summary: The nightly evaluation last ran {{ $value | humanizeDuration }} ago.
          runbook: docs/runbook.md#ticketplanevalnotrunning
