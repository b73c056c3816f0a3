# A lab server. docs/administration.md explains it; in short:
#   echo "COFIRE_DATABASE_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose up --detach --wait
#   docker compose exec web cofire admin create NAME

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-cofire: &cofire
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - data:/data
    - kernels:/kernels
  depends_on:
    postgres:
      condition: service_healthy
    carry-over:
      condition: service_completed_successfully
    redis:
      condition: service_healthy
  environment:
    COFIRE_DATA_DIR: /data
    COFIRE_DATABASE_URL: postgresql://cofire@postgres:5432/cofire
    COFIRE_DATABASE_PASSWORD: &password ${COFIRE_DATABASE_PASSWORD:?choose one and put it in .env}
    COFIRE_BROKER_URL: redis://redis:6379/0
    COFIRE_HOST: 0.0.0.0
    COFIRE_PORT: "8050"
    COFIRE_REQUIRE_LOGIN: "true"
    COFIRE_LOG_FORMAT: json
    COFIRE_LOG_LEVEL: ${COFIRE_LOG_LEVEL:-INFO}
    COFIRE_PUBLIC_URL: ${COFIRE_PUBLIC_URL:-}
    COFIRE_TRUSTED_PROXY: ${COFIRE_TRUSTED_PROXY:-}
    COFIRE_SLOTS: ${COFIRE_SLOTS:-}
    COFIRE_LEASE_SECONDS: ${COFIRE_LEASE_SECONDS:-}
    COFIRE_UPLOAD_GB: ${COFIRE_UPLOAD_GB:-}
    COFIRE_USER_STORAGE_GB: ${COFIRE_USER_STORAGE_GB:-}
    COFIRE_USER_JOBS: ${COFIRE_USER_JOBS:-}
    COFIRE_RESERVE_GB: ${COFIRE_RESERVE_GB:-}
    COFIRE_TRASH_DAYS: ${COFIRE_TRASH_DAYS:-}

services:
  web:
    <<: *cofire
    command: [cofire, serve]
    ports:
      - ${COFIRE_PUBLISH:-8050}:8050
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8050/healthz')"]
      interval: 10s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *cofire
    command: [cofire, worker]
    cpu_shares: 256  # a quarter of the usual weight, so that pages stay quick while every core samples
    healthcheck:
      test: [CMD, cofire, worker, --check]
      interval: 30s
      timeout: 20s
      start_period: 60s

  # It needs no volume: what is to be done is in PostgreSQL.
  redis:
    <<: *service
    image: redis:8-alpine
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s

  postgres:
    <<: *service
    image: postgres:18-alpine
    environment:
      POSTGRES_USER: cofire
      POSTGRES_PASSWORD: *password
    volumes:
      - database-18:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, cofire]
      interval: 5s

  # PostgreSQL cannot open the files of an older major version. If the volume of cofire 0.1.0 holds a database, this
  # copies it over once, in one transaction, and leaves the original. cofire does not start until it has succeeded.
  carry-over:
    image: postgres:15-alpine
    user: postgres
    working_dir: /var/lib/postgresql/data
    volumes:
      - database:/var/lib/postgresql/data
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      PGUSER: cofire
      PGPASSWORD: *password
    command:
      - sh
      - -ec
      - |
        test -e PG_VERSION && test ! -e carried-over.sql || exit 0
        pg_ctl start --pgdata . --timeout 3600 --options "-h '' -k /tmp"
        trap 'pg_ctl stop --pgdata .' EXIT
        pg_dump --host /tmp --file dump.sql
        psql postgresql://cofire@postgres:5432/cofire --single-transaction --set ON_ERROR_STOP=1 --file dump.sql
        mv dump.sql carried-over.sql

volumes:
  data:
  database:
  database-18:
  kernels:
