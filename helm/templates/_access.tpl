{{/* Not empty if the secret, an entry of .Values.secrets, is set. */}}
{{- define "ticketplan.given" -}}
{{- if or .existingSecret .value }}yes{{ end -}}
{{- end -}}

{{/* Who gets which secret. Gives a JSON object of those that are set, each with its Secret's name and key. */}}
{{- define "ticketplan.secretsOf" -}}
{{- $values := .root.Values -}}
{{- $wanted := get (dict
  "gateway" (list "databaseUrl" "brokerUrl" "connections" "tokenSecret" "oidcClientSecret" "publicKey")
  "ingest" (list "databaseUrl" "brokerUrl" "connections")
  "nlp" (list "brokerUrl" "llmApiKey" "llmFallbackApiKey" "judgeApiKey")
  "decide" (list "databaseUrl" "brokerUrl")
  "actions" (list "databaseUrl" "brokerUrl")
  "effects" (list "databaseUrl" "brokerUrl" "connections")
  "clock" (list "databaseUrl" "brokerUrl" "connections" "signingKey" "publicKey")
  "eval" (list "databaseUrl" "llmApiKey" "llmFallbackApiKey" "judgeApiKey")
  "migrate" (list "databaseUrl")
  "doctor" (list "databaseUrl" "brokerUrl" "connections" "tokenSecret" "oidcClientSecret" "signingKey" "llmApiKey" "llmFallbackApiKey" "judgeApiKey")
) .role -}}
{{- if and (eq .role "gateway") $values.checkpoints.verifyInGateway }}{{ $wanted = append $wanted "signingKey" }}{{ end -}}
{{- $found := dict -}}
{{- range $name := $wanted -}}
  {{- $secret := get $values.secrets $name | default dict -}}
  {{- $suffix := kebabcase $name -}}
  {{- if eq $.role "migrate" -}}
    {{- $suffix = "migrate" -}}
    {{- if include "ticketplan.given" $values.secrets.migrationDatabaseUrl -}}
      {{- $secret = $values.secrets.migrationDatabaseUrl -}}
    {{- end -}}
  {{- end -}}
  {{- if include "ticketplan.given" $secret -}}
    {{- $own := printf "%s-%s" (include "ticketplan.fullname" $.root) $suffix -}}
    {{- $_ := set $found $name (dict "name" ($secret.existingSecret | default $own) "key" $secret.key "value" $secret.value) -}}
  {{- end -}}
{{- end -}}
{{- toJson $found -}}
{{- end -}}

{{/* The egress rules of one kind of pod, whose own values are `own`. */}}
{{- define "ticketplan.egress" -}}
{{- $egress := .root.Values.networkPolicy.egress -}}
{{- $rules := concat $egress.everyPod (.own.egress | default list) -}}
{{- if ne .role "nlp" }}{{ $rules = concat $rules $egress.database }}{{ end -}}
{{- if not (has .role (list "migrate" "eval")) }}{{ $rules = concat $rules $egress.broker }}{{ end -}}
{{- toYaml $rules -}}
{{- end -}}
