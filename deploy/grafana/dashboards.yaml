apiVersion: 1
providers:
  - name: ticketplan
    type: file
    options:
      path: /etc/grafana/dashboards
