{{/* These take a dict of `root`, `role` and `own`, the role's values. */}}

{{- define "ticketplan.podMetadata" -}}
{{- $pods := .root.Values.pods -}}
labels:
  {{- merge (include "ticketplan.labels" . | fromYaml) (.own.podLabels | default dict) $pods.podLabels | toYaml | nindent 2 }}
{{- /* Settings are in the pod's spec, so they roll it by themselves. Secrets that the chart makes need this. */}}
{{- $checksum := dict "checksum/secrets" (include "ticketplan.secretsOf" . | sha256sum) }}
annotations:
  {{- merge $checksum (.own.podAnnotations | default dict) $pods.podAnnotations | toYaml | nindent 2 }}
{{- end -}}

{{/* "read" or "write" if the pod mounts the checkpoints. */}}
{{- define "ticketplan.checkpointAccess" -}}
{{- if eq .role "clock" }}write{{ else if and (eq .role "gateway") (eq .root.Values.checkpoints.accessMode "ReadWriteMany") }}read{{ end -}}
{{- end -}}

{{/* A pod's spec, but for its containers. */}}
{{- define "ticketplan.pod" -}}
{{- $values := .root.Values -}}
automountServiceAccountToken: false
{{- /* A Service called ticketplan would otherwise inject TICKETPLAN_* variables, which are read as settings. */}}
enableServiceLinks: false
{{- with $values.pods.serviceAccountName }}
serviceAccountName: {{ . | quote }}
{{- end }}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
securityContext:
  {{- toYaml $values.pods.securityContext | nindent 2 }}
{{- range $field := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with get $.own $field | default (get $values.pods $field) }}
{{ $field }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
volumes:
  - name: tmp
    emptyDir: {}
  {{- if has .role (list "nlp" "eval") }}
  - name: cache
    {{- with $values.modelCache.existingClaim }}
    persistentVolumeClaim: {claimName: {{ . | quote }}}
    {{- else }}
    emptyDir: {sizeLimit: {{ $values.modelCache.sizeLimit }}}
    {{- end }}
  {{- end }}
  {{- range $name, $secret := pick (include "ticketplan.secretsOf" . | fromJson) "connections" "signingKey" "publicKey" }}
  - name: {{ kebabcase $name }}
    secret:
      secretName: {{ $secret.name | quote }}
      {{- /* 0440: the file is root's, and is read through fsGroup. */}}
      defaultMode: 288
      items:
        - {key: {{ $secret.key | quote }}, path: {{ $secret.key | quote }}}
  {{- end }}
  {{- if include "ticketplan.checkpointAccess" . }}
  - name: checkpoints
    persistentVolumeClaim:
      claimName: {{ $values.checkpoints.existingClaim | default (printf "%s-checkpoints" (include "ticketplan.fullname" .root)) | quote }}
  {{- end }}
  {{- with concat $values.pods.volumes (.own.volumes | default list) }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}

{{/* A container, but for its arguments, ports and probes. */}}
{{- define "ticketplan.container" -}}
{{- $values := .root.Values -}}
{{- $secrets := include "ticketplan.secretsOf" . | fromJson -}}
{{- $files := pick $secrets "connections" "signingKey" "publicKey" -}}
{{- $checkpoints := include "ticketplan.checkpointAccess" . -}}
name: {{ .role }}
image: {{ include "ticketplan.image" .root | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
securityContext:
  {{- toYaml $values.pods.containerSecurityContext | nindent 2 }}
resources:
  {{- toYaml (.own.resources | default dict) | nindent 2 }}
{{- with concat (ternary $values.connectionsEnvFrom list (hasKey $secrets "connections")) (.own.envFrom | default list) }}
envFrom:
  {{- toYaml . | nindent 2 }}
{{- end }}
env:
  - {name: HOME, value: /tmp}
  - {name: TMPDIR, value: /tmp}
  - {name: TICKETPLAN_HOME, value: /tmp/home}
  {{- if has .role (list "nlp" "eval") }}
  - {name: TICKETPLAN_CACHE_DIR, value: /var/cache/ticketplan}
  - {name: HF_HOME, value: /var/cache/ticketplan/huggingface}
  {{- else }}
  - {name: TICKETPLAN_CACHE_DIR, value: /tmp/cache}
  {{- end }}
  {{- if hasKey $values.roles .role }}
  - {name: TICKETPLAN_METRICS_HOST, value: "0.0.0.0"}
  - {name: TICKETPLAN_METRICS_PORT, value: "9464"}
  {{- with $values.otlpEndpoint }}
  - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ . | quote }}}
  {{- end }}
  {{- end }}
  {{- range $name, $value := $values.settings }}
  {{- /* The gateway never calls the model, but accepts a policy without examples only if it knows there is one. */}}
  {{- if or (not (regexMatch "^(LLM|JUDGE)_" $name)) (has $.role (list "nlp" "eval" "gateway" "doctor")) }}
  {{- /* As JSON, since Go would print 10485760 as 1.048576e+07. */}}
  - {name: TICKETPLAN_{{ $name }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}}
  {{- end }}
  {{- end }}
  {{- range $name, $secret := $secrets }}
  - name: TICKETPLAN_{{ snakecase $name | upper }}
    {{- if hasKey $files $name }}
    value: /etc/ticketplan/{{ kebabcase $name }}/{{ $secret.key }}
    {{- else }}
    valueFrom:
      secretKeyRef: {name: {{ $secret.name | quote }}, key: {{ $secret.key | quote }}}
    {{- end }}
  {{- end }}
  {{- if $checkpoints }}
  - {name: TICKETPLAN_CHECKPOINT_DIR, value: /var/lib/ticketplan/checkpoints}
  {{- end }}
  {{- with concat $values.pods.env (.own.env | default list) }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- if has .role (list "nlp" "eval") }}
  - {name: cache, mountPath: /var/cache/ticketplan}
  {{- end }}
  {{- range $name, $_ := $files }}
  - {name: {{ kebabcase $name }}, mountPath: /etc/ticketplan/{{ kebabcase $name }}, readOnly: true}
  {{- end }}
  {{- if $checkpoints }}
  - {name: checkpoints, mountPath: /var/lib/ticketplan/checkpoints, readOnly: {{ eq $checkpoints "read" }}}
  {{- end }}
  {{- with concat $values.pods.volumeMounts (.own.volumeMounts | default list) }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}
