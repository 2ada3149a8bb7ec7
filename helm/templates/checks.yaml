{{- /* What the schema cannot say, or cannot say with a helpful message. This renders nothing. */ -}}
{{- $secrets := .Values.secrets }}
{{- $settings := .Values.settings }}
{{- range $name := list "databaseUrl" "brokerUrl" }}
  {{- if not (include "ticketplan.given" (get $secrets $name)) }}
    {{- fail (printf "secrets.%s needs an existingSecret or a value." $name) }}
  {{- end }}
{{- end }}
{{- range $name, $secret := $secrets }}
  {{- if and $secret.existingSecret $secret.value }}
    {{- fail (printf "secrets.%s has both an existingSecret and a value. Keep one." $name) }}
  {{- end }}
  {{- if hasKey $settings (snakecase $name | upper) }}
    {{- fail (printf "settings.%s would be readable in every pod. Use secrets.%s." (snakecase $name | upper) $name) }}
  {{- end }}
{{- end }}
{{- range $name, $_ := $settings }}
  {{- if hasPrefix "TICKETPLAN_" $name }}
    {{- fail (printf "Write settings.%s without TICKETPLAN_." $name) }}
  {{- end }}
  {{- if regexMatch "^JUDGE_.+_API_KEY$" $name }}
    {{- fail (printf "settings.%s would be readable in several pods. Give it to eval.env from a Secret." $name) }}
  {{- end }}
  {{- if has $name (list "HOME" "CACHE_DIR" "CHECKPOINT_DIR" "METRICS_HOST" "METRICS_PORT") }}
    {{- fail (printf "settings.%s is set by the chart, to match its volumes and probes." $name) }}
  {{- end }}
{{- end }}
{{- range concat .Values.pods.env (.Values.roles.nlp.env | default list) }}
  {{- if eq (toString .name) "TICKETPLAN_DATABASE_URL" }}
    {{- fail "TICKETPLAN_DATABASE_URL in env would reach the NLP service. Use secrets.databaseUrl." }}
  {{- end }}
{{- end }}
{{- range list "LLM" "LLM_FALLBACK" "JUDGE" }}
  {{- if ne (empty (get $settings (print . "_BASE_URL"))) (empty (get $settings (print . "_MODEL"))) }}
    {{- fail (printf "Set both settings.%s_BASE_URL and settings.%s_MODEL, or neither." . .) }}
  {{- end }}
{{- end }}
{{- if and .Values.connectionsEnvFrom (not (include "ticketplan.given" $secrets.connections)) }}
  {{- fail "connectionsEnvFrom has no effect without secrets.connections." }}
{{- end }}
{{- if and (gt (int .Values.roles.clock.replicas) 1) (ne .Values.checkpoints.accessMode "ReadWriteMany") }}
  {{- fail "Several clocks share the checkpoints' volume, so checkpoints.accessMode must be ReadWriteMany." }}
{{- end }}
{{- if not (include "ticketplan.given" $secrets.signingKey) }}
  {{- if .Values.checkpoints.verifyInGateway }}
    {{- fail "checkpoints.verifyInGateway needs secrets.signingKey." }}
  {{- end }}
  {{- if include "ticketplan.given" ($secrets.publicKey | default dict) }}
    {{- fail "secrets.publicKey needs secrets.signingKey, or the clock would sign with another key." }}
  {{- end }}
{{- end }}
{{- if and .Values.ingress.enabled (not .Values.ingress.tlsSecret) (not .Values.ingress.allowHttp) }}
  {{- fail "Keys and sessions would pass the ingress in the clear. Set ingress.tlsSecret, or ingress.allowHttp if TLS is provided another way." }}
{{- end }}
{{- range $role, $own := .Values.roles }}
  {{- with $own.autoscaling }}
    {{- if gt (int .minReplicas) (int .maxReplicas) }}
      {{- fail (printf "roles.%s.autoscaling.minReplicas is above maxReplicas." $role) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if and .Values.keda.enabled (not .Values.serviceMonitor.enabled) (not .Values.keda.selector) }}
  {{- fail "KEDA reads the backlog from Prometheus. Set serviceMonitor.enabled, or keda.selector if you scrape another way." }}
{{- end }}
