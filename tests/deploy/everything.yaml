# Values that turn on every part of the chart.
image: {repository: registry.example.test/ticketplan, pullSecrets: [registry]}
secrets:
  databaseUrl: {value: "postgresql://worker:worker-password@db/ticketplan"}
  migrationDatabaseUrl: {value: "postgresql://owner:owner-password@db/ticketplan"}
  brokerUrl: {existingSecret: broker, key: uri}
  tokenSecret: {value: a-token-secret-of-32-characters-or-more}
  oidcClientSecret: {existingSecret: sign-on}
  llmApiKey: {value: the-model-key}
  llmFallbackApiKey: {value: the-second-model-key}
  judgeApiKey: {value: the-judge-key}
  signingKey: {existingSecret: audit}
  publicKey: {existingSecret: audit-public}
  connections: {value: "connections: {}"}
connectionsEnvFrom: [{secretRef: {name: tokens}}]
settings:
  LLM_BASE_URL: http://model:8080/v1
  LLM_ALLOW_HTTP: true
  LLM_MODEL: reader
  LLM_TIMEOUT: 200.5
  GATEWAY_MAX_BODY: 10485760
  OIDC_TRUST_EMAIL: true
otlpEndpoint: http://collector:4318
roles:
  nlp:
    nodeSelector: {pool: large}
    egress: [{ports: [{port: 8080}]}]
  decide:
    autoscaling: {enabled: false}
  clock: {replicas: 2}
pods:
  env: [{name: PGSSLROOTCERT, value: /certificates/ca.crt}]
  volumes: [{name: certificates, configMap: {name: certificates}}]
  volumeMounts: [{name: certificates, mountPath: /certificates, readOnly: true}]
  podLabels: {team: support}
  podAnnotations: {example.test/note: "1"}
  nodeSelector: {pool: small}
  tolerations: [{key: support, operator: Exists}]
  priorityClassName: high
  serviceAccountName: ticketplan
modelCache: {existingClaim: models}
checkpoints: {accessMode: ReadWriteMany, storageClassName: shared, verifyInGateway: true}
service: {annotations: {example.test/note: "1"}}
ingress: {enabled: true, className: public, host: tickets.example.test, tlsSecret: tls}
networkPolicy:
  enabled: true
  egress:
    enabled: true
    database: [{ports: [{port: 5432}]}]
    broker: [{ports: [{port: 6379}]}]
keda:
  enabled: true
  prometheusAddress: http://prometheus:9090
  metadata: {authModes: bearer}
  authenticationRef: {name: prometheus}
serviceMonitor: {enabled: true, labels: {release: monitoring}}
prometheusRule: {enabled: true, labels: {release: monitoring}}
dashboard: {enabled: true}
eval:
  enabled: true
  tenants: {default: {cases: "cases: []"}, our_shop: {existingConfigMap: shop-cases}}
  egress: [{ports: [{port: 443}]}]
