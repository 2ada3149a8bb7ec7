{{- if .Values.eval.enabled }}
{{- range $tenant, $given := .Values.eval.tenants | default (dict "default" dict) }}
{{- /* A CronJob's name has at most 52 characters, and no _. */}}
{{- $name := printf "%s-eval-%s" (include "ticketplan.fullname" $) $tenant }}
{{- if or (gt (len $name) 52) (not (regexMatch "^[a-z0-9-]*[a-z0-9]$" $name)) }}
{{- $name = printf "%s-%s" ($name | replace "_" "-" | trunc 43) (sha256sum $name | trunc 8) }}
{{- end }}
{{- $own := deepCopy $.Values.eval }}
{{- $arguments := list "eval" "run" "--nightly" "--tenant" $tenant }}
{{- if or $given.cases $given.existingConfigMap }}
{{- $_ := set $own "volumes" (append ($own.volumes | default list) (dict "name" "cases" "configMap" (dict "name" ($given.existingConfigMap | default $name)))) }}
{{- $_ := set $own "volumeMounts" (append ($own.volumeMounts | default list) (dict "name" "cases" "mountPath" "/etc/ticketplan/cases" "readOnly" true)) }}
{{- $arguments = append $arguments "/etc/ticketplan/cases/cases.yaml" }}
{{- end }}
{{- $it := dict "root" $ "role" "eval" "own" $own }}
{{- $metadata := set (include "ticketplan.metadata" $it | fromYaml) "name" $name }}
{{- with $given.cases }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- toYaml $metadata | nindent 2 }}
data:
  cases.yaml: {{ toJson . }}
{{- end }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  schedule: {{ $own.schedule | quote }}
  {{- /* Nights are counted by the UTC date. */}}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 21600
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: {{ int $own.activeDeadlineSeconds }}
      template:
        metadata:
          {{- include "ticketplan.podMetadata" $it | nindent 10 }}
        spec:
          {{- include "ticketplan.pod" $it | nindent 10 }}
          restartPolicy: Never
          containers:
            - {{ include "ticketplan.container" $it | indent 14 | trim }}
              {{- /* A case's text stays out of the pod's log: `eval show` has it. */}}
              args: {{ append $arguments "--brief" | toJson }}
              terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
{{- if and .Values.networkPolicy.enabled .Values.networkPolicy.egress.enabled }}
{{- /* It asks the same models as the NLP service. */}}
{{- $rules := concat (.Values.roles.nlp.egress | default list) (.Values.eval.egress | default list) }}
{{- $it := dict "root" $ "role" "eval" "own" (dict "egress" (uniq $rules)) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "ticketplan.metadata" $it | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "ticketplan.selector" $it | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    {{- include "ticketplan.egress" $it | nindent 4 }}
{{- end }}
{{- end }}
