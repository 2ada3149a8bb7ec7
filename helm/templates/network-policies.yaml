{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- range $role, $own := .Values.roles }}
{{- $it := dict "root" $ "role" $role "own" $own }}
{{- /* A rule with no peers would admit everyone, so it is left out. */}}
{{- $ingress := list }}
{{- with $policy.metricsFrom }}
{{- $ingress = append $ingress (dict "from" . "ports" (list (dict "port" 9464))) }}
{{- end }}
{{- if and (eq $role "gateway") $policy.gatewayFrom }}
{{- $ingress = append $ingress (dict "from" $policy.gatewayFrom "ports" (list (dict "port" 8080))) }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "ticketplan.metadata" $it | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "ticketplan.selector" $it | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress.enabled }}, Egress{{ end }}]
  ingress:
    {{- toYaml $ingress | nindent 4 }}
  {{- if $policy.egress.enabled }}
  egress:
    {{- include "ticketplan.egress" $it | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
{{- if and $policy.enabled $policy.egress.enabled }}
{{- /* The doctor tries what the roles use. */}}
{{- $rules := list }}
{{- range .Values.roles }}{{ $rules = concat $rules (.egress | default list) }}{{ end }}
{{- $it := dict "root" $ "role" "doctor" "own" (dict "egress" (uniq $rules)) }}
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
