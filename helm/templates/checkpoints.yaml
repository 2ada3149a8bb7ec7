{{- if not .Values.checkpoints.existingClaim }}
{{- /* The checkpoints are evidence, so uninstalling leaves them. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "ticketplan.metadata" (dict "root" $ "suffix" "checkpoints" "annotations" $keep) | nindent 2 }}
spec:
  accessModes: [{{ .Values.checkpoints.accessMode }}]
  {{- with .Values.checkpoints.storageClassName }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.checkpoints.size }}}
{{- end }}
