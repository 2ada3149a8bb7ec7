{{- $metrics := dict "root" $ "role" "metrics" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "ticketplan.metadata" $metrics | nindent 2 }}
spec:
  clusterIP: None
  {{- /* A pod that is not ready has the most to tell. */}}
  publishNotReadyAddresses: true
  selector:
    {{- include "ticketplan.selector" (dict "root" $) | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "ticketplan.metadata" (dict "root" $ "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "ticketplan.selector" $metrics | nindent 6 }}
  endpoints:
    - port: metrics
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      relabelings:
        {{- /* The alerts look for jobs that start with ticketplan, whatever the release is called. */}}
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: job
          replacement: ticketplan-$1
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "ticketplan.metadata" (dict "root" $ "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | required "files/alerts.yaml is missing from the chart." | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ticketplan.metadata" (merge (dict "root" $ "suffix" "dashboard") (pick .Values.dashboard "labels" "annotations")) | nindent 2 }}
data:
  ticketplan.json: |
    {{- .Files.Get "files/dashboard.json" | required "files/dashboard.json is missing from the chart." | nindent 4 }}
{{- end }}
