# A fleet on one machine. docs/install.md says how to start it.
name: rote

x-rote: &rote
  build: .
  restart: unless-stopped
  environment:
    ROTE_DATABASE_URL: postgres://rote:${POSTGRES_PASSWORD:?put it in .env}@postgres/rote
    ROTE_REDIS_URL: redis://:${REDIS_PASSWORD:?put it in .env}@redis:6379/0
    ROTE_SECRET_KEY: ${ROTE_SECRET_KEY:?put it in .env}
  # Any other setting, such as OPENAI_API_KEY.
  env_file: .env
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  worker:
    <<: *rote
    command: [worker]
    deploy: {replicas: 2}
    shm_size: 1gb
    # Longer than a worker takes to drain.
    stop_grace_period: 35s

  dashboard:
    <<: *rote
    command: [dashboard, --listen, "0.0.0.0:7683"]
    ports: ["127.0.0.1:7683:7683"]

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: rote
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, rote]
      interval: 2s
      retries: 30

  # It holds nothing that workers cannot make again.
  redis:
    image: redis:7.0-bookworm
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?put it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put it in .env}
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  postgres:
