{{- $keda := .Values.keda }}
{{- $name := include "ticketplan.fullname" . }}
{{- $selector := $keda.selector | default (printf "namespace=%q,service=\"%s-metrics\"" .Release.Namespace $name) }}
{{- range $role, $own := .Values.roles }}
{{- if and $keda.enabled ($own.autoscaling).enabled }}
{{- /* Every clock gives the same figure, hence max. With no figure the scaler fails, rather than scaling down. */}}
{{- $metadata := dict
  "serverAddress" $keda.prometheusAddress
  "query" (printf "max(ticketplan_backlog{%s,queue=%q})" $selector (ternary "events" $role (eq $role "ingest")))
  "threshold" (int $own.autoscaling.backlogPerReplica | toString)
  "ignoreNullValues" "false"
}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "ticketplan.metadata" (dict "root" $ "role" $role) | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ $name }}-{{ $role }}
  minReplicaCount: {{ int $own.autoscaling.minReplicas }}
  maxReplicaCount: {{ int $own.autoscaling.maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        {{- merge $metadata $keda.metadata | toYaml | nindent 8 }}
      {{- with $keda.authenticationRef }}
      authenticationRef:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
