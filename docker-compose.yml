# docs/docker.md describes the settings.
services:
  redis:
    image: redis:7-alpine
    user: redis
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s
      start_period: 2m
    restart: unless-stopped

  trainer:
    build: {context: ., target: trainer}
    command: [sh, /opt/segue/train.sh]
    working_dir: /data
    environment: &training
      SEGUE_MODEL_STORE: /var/lib/segue/models
      SEGUE_DATA_DIR: /var/lib/segue/data
      SEGUE_REDIS_URL: redis://redis:6379/0
      SEGUE_EVENT_WEIGHTS: ${SEGUE_EVENT_WEIGHTS:-}
      SEGUE_EVENTS: ${SEGUE_EVENTS:-}
      SEGUE_ITEMS: ${SEGUE_ITEMS:-}
      SEGUE_BROWSING: ${SEGUE_BROWSING:-}
      TRAIN_OPTIONS: ${TRAIN_OPTIONS:-}
    volumes: &files
      - models:/var/lib/segue/models
      - data:/var/lib/segue/data:ro
      - ./data:/data:ro
    depends_on:
      redis: {condition: service_healthy}

  scheduler:
    build: {context: ., target: trainer}
    command: [sh, /opt/segue/schedule.sh]
    working_dir: /data
    environment:
      <<: *training
      SEGUE_LIVE_DAYS: ${SEGUE_LIVE_DAYS:-}
      REFRESH_MINUTES: ${REFRESH_MINUTES:-60}
      TRAIN_HOURS: ${TRAIN_HOURS:-24}
    volumes: *files
    depends_on:
      trainer: {condition: service_completed_successfully}
    restart: unless-stopped

  segue:
    build: {context: ., target: service}
    command: [segue, serve, --host, 0.0.0.0, --port, "8000", --workers, "${WORKERS:-2}"]
    environment:
      SEGUE_MODEL_STORE: /var/lib/segue/models
      SEGUE_DATA_DIR: /var/lib/segue/data
      SEGUE_LOCAL_DIR: ${SEGUE_LOCAL_DIR:-}
      SEGUE_REDIS_URL: redis://redis:6379/0
      SEGUE_SERVER_KEY: ${SEGUE_SERVER_KEY:-}
      SEGUE_ADMIN_KEY: ${SEGUE_ADMIN_KEY:-}
      SEGUE_ALLOWED_ORIGINS: ${SEGUE_ALLOWED_ORIGINS:-}
      SEGUE_TRUSTED_PROXIES: ${SEGUE_TRUSTED_PROXIES:-}
      SEGUE_PUBLIC_ATTRIBUTES: ${SEGUE_PUBLIC_ATTRIBUTES:-}
      SEGUE_KEYLESS_RATE: ${SEGUE_KEYLESS_RATE:-}
      SEGUE_EVENT_WEIGHTS: ${SEGUE_EVENT_WEIGHTS:-}
      SEGUE_SESSION_DAYS: ${SEGUE_SESSION_DAYS:-}
      SEGUE_USER_DAYS: ${SEGUE_USER_DAYS:-}
      SEGUE_ARCHIVE_DAYS: ${SEGUE_ARCHIVE_DAYS:-}
      SEGUE_ARCHIVE_SECONDS: ${SEGUE_ARCHIVE_SECONDS:-}
      SEGUE_PURGE_MINUTES: ${SEGUE_PURGE_MINUTES:-}
      SEGUE_LIVE_EVENTS: ${SEGUE_LIVE_EVENTS:-}
      SEGUE_LIVE_DAYS: ${SEGUE_LIVE_DAYS:-}
      SEGUE_LOG_REQUESTS: ${SEGUE_LOG_REQUESTS:-}
    ports:
      - ${BIND_ADDRESS:-127.0.0.1}:${SEGUE_PORT:-8000}:8000
    volumes:
      - models:/var/lib/segue/models
      - data:/var/lib/segue/data
    depends_on:
      redis: {condition: service_healthy}
      trainer: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 2m
    restart: unless-stopped

  # Neither has a login, so BIND_ADDRESS does not open them. docs/monitoring.md describes both.
  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    user: "65534"
    ports:
      - 127.0.0.1:${PROMETHEUS_PORT:-9090}:9090
    volumes:
      - ./deploy/monitoring/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.1
    user: "472"
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/segue.json
      # Each of these would call out to the internet.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
    ports:
      - 127.0.0.1:${GRAFANA_PORT:-3000}:3000
    volumes:
      - ./deploy/monitoring/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/monitoring/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    depends_on: [prometheus]
    restart: unless-stopped

volumes:
  data:
  models:
  prometheus:
  redis:
