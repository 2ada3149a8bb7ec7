# Every role on one machine, with Prometheus and Grafana. Run deploy/make-env first; docs/kubernetes.md has the rest.
name: ticketplan

x-settings: &settings
  TICKETPLAN_BROKER_URL: redis://:${REDIS_PASSWORD:?run deploy/make-env}@redis:6379/0
  TICKETPLAN_METRICS_HOST: 0.0.0.0
  TICKETPLAN_METRICS_PORT: "9464"
  # The containers keep nothing in their home.
  TICKETPLAN_HOME: /tmp/home
  # A name with no value is passed on from .env. The whole file is not, since it holds every password.
  TICKETPLAN_LOG_LEVEL:
  TICKETPLAN_TENANT:
  TICKETPLAN_USER:
  TICKETPLAN_QUEUE_PREFIX:
  TICKETPLAN_INSTALLATION_ID:
  TICKETPLAN_BROKER_MAY_LOSE_EVENTS:
  TICKETPLAN_DATABASE_MAY_LOSE_DATA:
  TICKETPLAN_BATCH_SIZE:
  TICKETPLAN_TENANT_CAP:
  TICKETPLAN_SWEEP_AFTER:
  TICKETPLAN_STUCK_AFTER:
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_HEADERS:
  OTEL_TRACES_SAMPLER:
  OTEL_TRACES_SAMPLER_ARG:

# Postgres is on a private network.
x-database: &database
  TICKETPLAN_DATABASE_URL: postgresql://ticketplan_worker:${WORKER_PASSWORD:?run deploy/make-env}@postgres/ticketplan?sslmode=disable

x-connections: &connections
  TICKETPLAN_CONNECTIONS: /etc/ticketplan/connections.yaml

x-connections-file: &connections-file ./deploy/connections.yaml:/etc/ticketplan/connections.yaml:ro

x-model: &model
  TICKETPLAN_LLM_BASE_URL:
  TICKETPLAN_LLM_MODEL:
  TICKETPLAN_LLM_CASCADE:
  TICKETPLAN_LLM_TRUSTED:
  TICKETPLAN_LLM_ALLOW_HTTP:
  TICKETPLAN_EMBEDDING_MODEL:
  TICKETPLAN_FACT_CHECK_MODEL:
  TICKETPLAN_COVERAGE:

# Like TOKEN_SECRET, these may be written in .env without TICKETPLAN_.
x-gateway: &gateway
  TICKETPLAN_GATEWAY_MAX_BODY: ${TICKETPLAN_GATEWAY_MAX_BODY:-${GATEWAY_MAX_BODY:-}}
  TICKETPLAN_GATEWAY_MAX_WEBHOOK: ${TICKETPLAN_GATEWAY_MAX_WEBHOOK:-${GATEWAY_MAX_WEBHOOK:-}}
  TICKETPLAN_GATEWAY_MAX_BATCH: ${TICKETPLAN_GATEWAY_MAX_BATCH:-${GATEWAY_MAX_BATCH:-}}
  TICKETPLAN_GATEWAY_MAX_DEPTH: ${TICKETPLAN_GATEWAY_MAX_DEPTH:-${GATEWAY_MAX_DEPTH:-}}
  TICKETPLAN_GATEWAY_RATE: ${TICKETPLAN_GATEWAY_RATE:-${GATEWAY_RATE:-}}
  TICKETPLAN_GATEWAY_BODY_TIMEOUT: ${TICKETPLAN_GATEWAY_BODY_TIMEOUT:-${GATEWAY_BODY_TIMEOUT:-}}
  TICKETPLAN_GATEWAY_THREADS: ${TICKETPLAN_GATEWAY_THREADS:-${GATEWAY_THREADS:-}}
  TICKETPLAN_GATEWAY_MAX_STREAMS: ${TICKETPLAN_GATEWAY_MAX_STREAMS:-${GATEWAY_MAX_STREAMS:-}}
  TICKETPLAN_GATEWAY_TASK_WAIT: ${TICKETPLAN_GATEWAY_TASK_WAIT:-${GATEWAY_TASK_WAIT:-}}
  TICKETPLAN_GATEWAY_PROXIES: ${TICKETPLAN_GATEWAY_PROXIES:-${GATEWAY_PROXIES:-}}
  TICKETPLAN_PUBLIC_URL: ${TICKETPLAN_PUBLIC_URL:-${PUBLIC_URL:-}}
  TICKETPLAN_TOKEN_HOURS: ${TICKETPLAN_TOKEN_HOURS:-${TOKEN_HOURS:-}}
  TICKETPLAN_OIDC_ISSUER: ${TICKETPLAN_OIDC_ISSUER:-${OIDC_ISSUER:-}}
  TICKETPLAN_OIDC_CLIENT_ID: ${TICKETPLAN_OIDC_CLIENT_ID:-${OIDC_CLIENT_ID:-}}
  TICKETPLAN_OIDC_CLIENT_SECRET: ${TICKETPLAN_OIDC_CLIENT_SECRET:-${OIDC_CLIENT_SECRET:-}}
  TICKETPLAN_OIDC_AUDIENCE: ${TICKETPLAN_OIDC_AUDIENCE:-${OIDC_AUDIENCE:-}}
  TICKETPLAN_OIDC_SCOPES: ${TICKETPLAN_OIDC_SCOPES:-${OIDC_SCOPES:-}}
  TICKETPLAN_OIDC_TENANT: ${TICKETPLAN_OIDC_TENANT:-${OIDC_TENANT:-}}
  TICKETPLAN_OIDC_TENANT_CLAIM: ${TICKETPLAN_OIDC_TENANT_CLAIM:-${OIDC_TENANT_CLAIM:-}}
  TICKETPLAN_OIDC_NAME_CLAIM: ${TICKETPLAN_OIDC_NAME_CLAIM:-${OIDC_NAME_CLAIM:-}}
  TICKETPLAN_OIDC_ROLES_CLAIM: ${TICKETPLAN_OIDC_ROLES_CLAIM:-${OIDC_ROLES_CLAIM:-}}
  TICKETPLAN_OIDC_ROLES: ${TICKETPLAN_OIDC_ROLES:-${OIDC_ROLES:-}}
  TICKETPLAN_OIDC_TOKEN_HOURS: ${TICKETPLAN_OIDC_TOKEN_HOURS:-${OIDC_TOKEN_HOURS:-}}
  TICKETPLAN_OIDC_TRUST_EMAIL: ${TICKETPLAN_OIDC_TRUST_EMAIL:-${OIDC_TRUST_EMAIL:-}}
  TICKETPLAN_TOKEN_SECRET: ${TICKETPLAN_TOKEN_SECRET:-${TOKEN_SECRET:?run deploy/make-env}}

x-container: &container
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-health: &health
  test: [CMD, python, -I, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:9464/healthz')"]
  interval: 15s
  timeout: 5s
  start_period: 2m

x-started: &started
  migrate: {condition: service_completed_successfully}
  redis: {condition: service_healthy}

x-keyed: &keyed
  <<: *started
  keygen: {condition: service_completed_successfully}

x-role: &role
  <<: *container
  restart: unless-stopped
  stop_grace_period: 30s
  healthcheck: *health
  depends_on: *started
  networks: [default, database]
  environment:
    <<: [*settings, *database]

x-connected-role: &connected-role
  <<: *role
  env_file: [{path: deploy/connections.env, required: false}]
  volumes: [*connections-file]
  environment:
    <<: [*settings, *database, *connections]

services:
  postgres:
    # The same Debian as postgres:18, so that a volume made by that image keeps its sort order.
    image: pgvector/pgvector:pg18-trixie
    restart: unless-stopped
    networks: [database]
    shm_size: 256m
    environment:
      POSTGRES_DB: ticketplan
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-env}
      OWNER_PASSWORD: ${OWNER_PASSWORD:?run deploy/make-env}
      WORKER_PASSWORD: ${WORKER_PASSWORD:?run deploy/make-env}
    volumes:
      - postgres:/var/lib/postgresql
      - ./deploy/roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
    healthcheck:
      # Over TCP, since the server that runs roles.sql listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?run deploy/make-env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/make-env}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 1m

  migrate:
    <<: *container
    command: [migrate]
    networks: [database]
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      TICKETPLAN_DATABASE_URL: postgresql://ticketplan_owner:${OWNER_PASSWORD:?run deploy/make-env}@postgres/ticketplan?sslmode=disable

  keygen:
    <<: *container
    entrypoint:
      - sh
      - -ec
      - |
        test -f "$$TICKETPLAN_SIGNING_KEY" || ticketplan audit keygen "$$TICKETPLAN_SIGNING_KEY"
        ticketplan audit public-key >"$$PUBLIC_KEY_FILE.new"
        mv "$$PUBLIC_KEY_FILE.new" "$$PUBLIC_KEY_FILE"
    network_mode: none
    environment:
      TICKETPLAN_SIGNING_KEY: /var/lib/ticketplan/signing-key.pem
      PUBLIC_KEY_FILE: /var/lib/ticketplan-public/public-key.pem
    volumes: ["audit:/var/lib/ticketplan", "public-key:/var/lib/ticketplan-public"]

  gateway:
    <<: *connected-role
    command: [serve, --host, 0.0.0.0, --port, "8080"]
    ports: ["127.0.0.1:${GATEWAY_PORT:-8080}:8080"]
    depends_on: *keyed
    environment:
      <<: [*settings, *database, *connections, *model, *gateway]
      TICKETPLAN_PUBLIC_KEY: /var/lib/ticketplan-public/public-key.pem
    volumes: [*connections-file, "public-key:/var/lib/ticketplan-public:ro"]

  ingest:
    <<: *connected-role
    command: [worker, ingest]

  nlp:
    <<: *role
    command: [worker, nlp]
    networks: [default]
    stop_grace_period: 90s
    healthcheck:
      <<: *health
      # The first start downloads the model.
      start_period: 20m
    environment:
      <<: [*settings, *model]
      TICKETPLAN_LLM_API_KEY:
      TICKETPLAN_LLM_PROFILE:
      TICKETPLAN_LLM_TIMEOUT:
      TICKETPLAN_LLM_MASK:
      TICKETPLAN_LLM_FALLBACK_BASE_URL:
      TICKETPLAN_LLM_FALLBACK_MODEL:
      TICKETPLAN_LLM_FALLBACK_API_KEY:
      TICKETPLAN_LLM_FALLBACK_PROFILE:
      TICKETPLAN_LLM_FALLBACK_TRUSTED:
      TICKETPLAN_LLM_FALLBACK_ALLOW_HTTP:
      TICKETPLAN_JUDGE_BASE_URL:
      TICKETPLAN_JUDGE_MODEL:
      TICKETPLAN_JUDGE_API_KEY:
      TICKETPLAN_JUDGE_PROFILE:
      TICKETPLAN_JUDGE_TRUSTED:
      TICKETPLAN_JUDGE_ALLOW_HTTP:
      TICKETPLAN_NLP_CONCURRENCY:
      HF_ENDPOINT:
    volumes: ["models:/var/cache/ticketplan"]

  decide:
    <<: *role
    command: [worker, decide]

  actions:
    <<: *role
    command: [worker, actions]

  effects:
    <<: *connected-role
    command: [worker, effects]
    # A policy may give a call 10 minutes.
    stop_grace_period: 630s
    environment:
      <<: [*settings, *database, *connections]
      TICKETPLAN_EFFECTS_CONCURRENCY:

  clock:
    <<: *connected-role
    command: [worker, clock]
    depends_on: *keyed
    environment:
      <<: [*settings, *database, *connections]
      TICKETPLAN_SIGNING_KEY: /var/lib/ticketplan/signing-key.pem
      TICKETPLAN_CHECKPOINT_DIR: /var/lib/ticketplan/checkpoints
      TICKETPLAN_CHECKPOINT_EVERY:
      TICKETPLAN_RETENTION_DAYS:
    volumes: [*connections-file, "audit:/var/lib/ticketplan"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - prometheus:/prometheus
      - ./deploy/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./helm/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/make-env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/ticketplan.json
    volumes:
      - grafana:/var/lib/grafana
      - ./deploy/grafana/datasources.yaml:/etc/grafana/provisioning/datasources/ticketplan.yaml:ro
      - ./deploy/grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/ticketplan.yaml:ro
      - ./helm/files/dashboard.json:/etc/grafana/dashboards/ticketplan.json:ro

networks:
  # The NLP service is not on it.
  database: {internal: true}

volumes:
  postgres:
  redis:
  models:
  audit:
  public-key:
  prometheus:
  grafana:
