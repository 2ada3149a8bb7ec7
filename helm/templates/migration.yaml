{{- if .Values.migration.enabled }}
{{- $it := dict "root" $ "role" "migrate" "own" .Values.migration }}
{{- $before := merge (dict "annotations" (include "ticketplan.migrationHook" -1 | fromYaml)) $it }}
{{- $url := (include "ticketplan.secretsOf" $it | fromJson).databaseUrl }}
{{- if ($url).value }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "ticketplan.metadata" $before | nindent 2 }}
data:
  {{ $url.key | quote }}: {{ b64enc $url.value | quote }}
{{- end }}
{{- if and .Values.networkPolicy.enabled .Values.networkPolicy.egress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "ticketplan.metadata" $before | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "ticketplan.selector" $it | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    {{- include "ticketplan.egress" $it | nindent 4 }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "ticketplan.metadata" (merge (dict "annotations" (include "ticketplan.migrationHook" 0 | fromYaml)) $it) | nindent 2 }}
spec:
  backoffLimit: 4
  activeDeadlineSeconds: {{ int .Values.migration.activeDeadlineSeconds }}
  template:
    metadata:
      {{- include "ticketplan.podMetadata" $it | nindent 6 }}
    spec:
      {{- include "ticketplan.pod" $it | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{ include "ticketplan.container" $it | indent 10 | trim }}
          args: [migrate]
          terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
