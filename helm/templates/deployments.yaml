{{- range $role, $own := .Values.roles }}
{{- $it := dict "root" $ "role" $role "own" $own }}
{{- $grace := $own.terminationGracePeriodSeconds }}
{{- if eq $role "nlp" }}
{{- $grace = max $grace (addf ($.Values.settings.LLM_TIMEOUT | default 0) 30 | ceil) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ticketplan.metadata" $it | nindent 2 }}
spec:
  {{- /* Under KEDA, a number here would undo its scaling at each upgrade. */}}
  {{- if not (and $.Values.keda.enabled ($own.autoscaling).enabled) }}
  replicas: {{ int $own.replicas }}
  {{- end }}
  progressDeadlineSeconds: {{ add $own.startupSeconds $grace 300 }}
  strategy:
    {{- if $own.strategy }}
    {{- toYaml $own.strategy | nindent 4 }}
    {{- else if and (include "ticketplan.checkpointAccess" $it) (eq $.Values.checkpoints.accessMode "ReadWriteOnce") }}
    {{- /* A new pod on another node cannot have the volume until the old one lets go. */}}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "ticketplan.selector" $it | nindent 6 }}
  template:
    metadata:
      {{- include "ticketplan.podMetadata" $it | nindent 6 }}
    spec:
      {{- include "ticketplan.pod" $it | nindent 6 }}
      terminationGracePeriodSeconds: {{ int $grace }}
      topologySpreadConstraints:
        {{- with $own.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "ticketplan.selector" $it | nindent 14 }}
        {{- end }}
      containers:
        - {{ include "ticketplan.container" $it | indent 10 | trim }}
          {{- if eq $role "gateway" }}
          args: [serve, --host, "0.0.0.0", --port, "8080"]
          {{- /* Requests go on arriving until every proxy has heard that the pod is leaving. */}}
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          {{- else }}
          args: [worker, {{ $role }}]
          {{- end }}
          {{- /* A role that cannot start says why in its last line. */}}
          terminationMessagePolicy: FallbackToLogsOnError
          ports:
            - {name: metrics, containerPort: 9464}
            {{- if eq $role "gateway" }}
            - {name: http, containerPort: 8080}
            {{- end }}
          startupProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div $own.startupSeconds 2 }}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 15
            timeoutSeconds: 5
            failureThreshold: 4
          readinessProbe:
            {{- /* The API's own /readyz asks the database, so a gateway that cannot commit gets no requests. */}}
            httpGet: {path: /readyz, port: {{ ternary "http" "metrics" (eq $role "gateway") }}}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
{{- end }}
