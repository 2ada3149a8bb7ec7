{{/* Short enough that every suffix still fits in 63 characters. */}}
{{- define "ticketplan.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-ticketplan" .Release.Name) (contains "ticketplan" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{/* Like most templates here, this takes a dict of `root` and, for one kind of pod, `role`. */}}
{{- define "ticketplan.selector" -}}
app.kubernetes.io/name: ticketplan
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .role }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end -}}

{{- define "ticketplan.labels" -}}
{{ include "ticketplan.selector" . }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end -}}

{{/* The name ends in `suffix`, or else in the role. */}}
{{- define "ticketplan.metadata" -}}
name: {{ list (include "ticketplan.fullname" .root) (.suffix | default .role) | compact | join "-" }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- merge (include "ticketplan.labels" . | fromYaml) (.labels | default dict) | toYaml | nindent 2 }}
{{- with .annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* A hook runs before the release's own resources exist or change, so what the migration needs is an earlier hook. */}}
{{- define "ticketplan.migrationHook" -}}
helm.sh/hook: pre-install,pre-upgrade
helm.sh/hook-weight: {{ . | quote }}
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end -}}

{{- define "ticketplan.image" -}}
{{- $image := .Values.image -}}
{{- required "image.repository is required: build the Dockerfile and push it to your registry." $image.repository -}}
{{- if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end -}}
{{- end -}}
