{{- $own := pick .Values.roles.gateway "resources" "env" "envFrom" "volumes" "volumeMounts" }}
{{- $it := dict "root" $ "role" "doctor" "own" $own }}
{{- /* It is not deleted on success, or `helm test --logs` would find nothing to show. */}}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" }}
apiVersion: v1
kind: Pod
metadata:
  {{- $labels := .Values.pods.podLabels }}
  {{- include "ticketplan.metadata" (merge (dict "annotations" (merge $hook .Values.pods.podAnnotations) "labels" $labels) $it) | nindent 2 }}
spec:
  {{- include "ticketplan.pod" $it | nindent 2 }}
  restartPolicy: Never
  activeDeadlineSeconds: 240
  containers:
    - {{ include "ticketplan.container" $it | indent 6 | trim }}
      args: [doctor]
