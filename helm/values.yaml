# docs/kubernetes.md is the manual. Postgres and the broker are yours to run.

image:
  # No image is published: build the Dockerfile and push it. Required.
  repository: ""
  # The chart's appVersion if empty. A digest outranks it.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

fullnameOverride: ""

# For each, name a Secret of yours and its key, or give the value and the chart makes the Secret.
secrets:
  # Required. Every role but nlp.
  databaseUrl: {existingSecret: "", key: database-url, value: ""}
  # The tables' owner, for the migration alone. Without it the migration uses databaseUrl.
  migrationDatabaseUrl: {existingSecret: "", key: migration-database-url, value: ""}
  # Required. Every role.
  brokerUrl: {existingSecret: "", key: broker-url, value: ""}
  # The gateway. Without it only API keys work.
  tokenSecret: {existingSecret: "", key: token-secret, value: ""}
  oidcClientSecret: {existingSecret: "", key: oidc-client-secret, value: ""}
  # nlp, eval and `helm test`.
  llmApiKey: {existingSecret: "", key: llm-api-key, value: ""}
  llmFallbackApiKey: {existingSecret: "", key: llm-fallback-api-key, value: ""}
  judgeApiKey: {existingSecret: "", key: judge-api-key, value: ""}
  # The clock. Without it each new clock pod makes a key of its own.
  signingKey: {existingSecret: "", key: signing-key.pem, value: ""}
  # The gateway and the clock verify with it. Without it the gateway takes the public keys from the database.
  publicKey: {existingSecret: "", key: public-key.pem, value: ""}
  # The connections file: gateway, ingest, effects and clock.
  connections: {existingSecret: "", key: connections.yaml, value: ""}

# Sources of the ${VARIABLES} in the connections file, such as `- secretRef: {name: helpdesk-tokens}`.
connectionsEnvFrom: []

# Any other setting, without its TICKETPLAN_ prefix, such as `LLM_MODEL: my-model` or `RETENTION_DAYS: 365`.
settings: {}

# Where traces go, as OTLP over HTTP.
otlpEndpoint: ""

# Each role also takes env, envFrom, volumes, volumeMounts, podLabels, podAnnotations, nodeSelector, tolerations,
# affinity, topologySpreadConstraints, priorityClassName, strategy and egress.
# No CPU limits: throttling would only lengthen the transactions that hold tickets' locks.
roles:
  gateway:
    replicas: 2
    # 5 s for the Service to drop the pod, then 20 s for open requests.
    terminationGracePeriodSeconds: 40
    startupSeconds: 120
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 768Mi}}
  ingest:
    replicas: 1
    terminationGracePeriodSeconds: 30
    startupSeconds: 120
    resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 512Mi}}
    autoscaling: {enabled: true, minReplicas: 1, maxReplicas: 4, backlogPerReplica: 2000}
  nlp:
    replicas: 1
    # Raised to LLM_TIMEOUT + 30 if that is longer.
    terminationGracePeriodSeconds: 90
    # The first start downloads and converts the model.
    startupSeconds: 1200
    # For one copy of the embedded model. Each further NLP_CONCURRENCY holds another.
    resources: {requests: {cpu: "1", memory: 1280Mi}, limits: {memory: 2560Mi}}
    autoscaling: {enabled: true, minReplicas: 1, maxReplicas: 8, backlogPerReplica: 100}
  decide:
    replicas: 1
    terminationGracePeriodSeconds: 30
    startupSeconds: 120
    resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 512Mi}}
    autoscaling: {enabled: true, minReplicas: 1, maxReplicas: 4, backlogPerReplica: 1000}
  actions:
    replicas: 1
    terminationGracePeriodSeconds: 30
    startupSeconds: 120
    resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 512Mi}}
    autoscaling: {enabled: true, minReplicas: 1, maxReplicas: 4, backlogPerReplica: 1000}
  effects:
    replicas: 1
    # A policy may give a call 10 minutes, and a call that is cut off can park its ticket. An idle worker stops at once.
    terminationGracePeriodSeconds: 630
    startupSeconds: 120
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 768Mi}}
    autoscaling: {enabled: true, minReplicas: 1, maxReplicas: 8, backlogPerReplica: 50}
  clock:
    replicas: 1
    terminationGracePeriodSeconds: 60
    startupSeconds: 120
    resources: {requests: {cpu: 50m, memory: 192Mi}, limits: {memory: 512Mi}}

# `ticketplan migrate`, before each install and upgrade.
migration:
  enabled: true
  activeDeadlineSeconds: 600
  resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 512Mi}}

# `ticketplan eval --nightly`: scores each tenant's published policy. docs/evaluation.md is the manual.
# It takes the same keys as a role for env, volumes, placement and egress.
eval:
  enabled: false
  schedule: "17 2 * * *"
  # By tenant, its `cases` (the file's text, as by --set-file) or an `existingConfigMap` with the key cases.yaml.
  # With neither, the starter's cases are used; with no tenant, it is the default one.
  tenants: {}
  activeDeadlineSeconds: 7200
  resources: {requests: {cpu: "1", memory: 1280Mi}, limits: {memory: 2560Mi}}

# For every pod, nlp's and the migration's too. Lists of env and volumes add to a role's own; the rest give way to it.
pods:
  env: []
  volumes: []
  volumeMounts: []
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  # It must exist before the migration runs. No token is mounted.
  serviceAccountName: ""
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  containerSecurityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}

# Without a claim, each new nlp or eval pod downloads the model. Pods on several nodes need a ReadWriteMany one.
modelCache:
  existingClaim: ""
  sizeLimit: 4Gi

# The copy of the checkpoints outside Postgres.
checkpoints:
  # Without one the chart makes a claim, which outlives the release.
  existingClaim: ""
  storageClassName: ""
  size: 5Gi
  # Of whichever claim is used. More than one clock needs ReadWriteMany.
  accessMode: ReadWriteOnce
  # Gives the gateway's pods the private key. secrets.publicKey does the same for verification without that.
  verifyInGateway: false

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # Required, since keys and sessions pass through the ingress.
  tlsSecret: ""
  # Waives that, for TLS that ends before the ingress or that the controller provides by itself.
  allowHttp: false
  annotations: {}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: false
  # Peers who may reach the API, and the metrics. An empty list admits nobody.
  gatewayFrom:
    - namespaceSelector: {}
  metricsFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  # Lists of egress rules. A role's own `egress` adds its model, helpdesks or identity provider.
  egress:
    enabled: false
    database: []
    broker: []
    everyPod:
      - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]

keda:
  enabled: false
  prometheusAddress: ""
  # The label matchers that pick this release's series. By default, those that the ServiceMonitor gives.
  selector: ""
  # More of the prometheus scaler's metadata, such as authModes, and the TriggerAuthentication that goes with it.
  metadata: {}
  authenticationRef: {}

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
  annotations: {}
