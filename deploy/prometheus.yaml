global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  # Named, not discovered, so that a role that has stopped shows as down and does not vanish.
  - job_name: ticketplan
    static_configs:
      - targets: ["gateway:9464", "ingest:9464", "nlp:9464", "decide:9464", "actions:9464", "effects:9464", "clock:9464"]
    relabel_configs:
      - source_labels: [__address__]
        regex: "(.+):9464"
        target_label: job
        replacement: ticketplan-$1
