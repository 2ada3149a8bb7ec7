{{- /* One Secret each, so that no pod refers to one that holds more than it needs. */ -}}
{{- range $name, $secret := omit .Values.secrets "migrationDatabaseUrl" }}
{{- if $secret.value }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "ticketplan.metadata" (dict "root" $ "suffix" (kebabcase $name)) | nindent 2 }}
data:
  {{ $secret.key | quote }}: {{ b64enc $secret.value | quote }}
{{- end }}
{{- end }}
