{{- if .Values.podDisruptionBudget.enabled }}
{{- range $role, $_ := .Values.roles }}
{{- $it := dict "root" $ "role" $role }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "ticketplan.metadata" $it | nindent 2 }}
spec:
  {{- /* Neither a single replica nor one that cannot start may block a drain. */}}
  maxUnavailable: {{ $.Values.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "ticketplan.selector" $it | nindent 6 }}
{{- end }}
{{- end }}
