services:
  mulligan:
    build:
      context: .
      args:
        TOOLCHAINS: '' # Debian packages that your repositories need
    init: true
    restart: unless-stopped
    env_file: .env
    environment:
      HOST: 0.0.0.0
      PORT: 3000
      DATA_DIR: /data
      ADMIN_PORT: 3001
      # The dashboard is reachable from outside the container only if .env has an ADMIN_TOKEN.
      ADMIN_HOST: ${ADMIN_TOKEN:+0.0.0.0}
    ports:
      - 127.0.0.1:${PORT:-3000}:3000 # webhooks: put an HTTPS proxy in front
      - 127.0.0.1:${ADMIN_PORT:-3001}:3001
    volumes:
      - data:/data
    # Docker's default profiles block the namespaces and mounts that bubblewrap creates. No capability is needed.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
      - no-new-privileges
    cap_drop: [ALL]
    depends_on:
      postgres: { condition: service_healthy, required: false }

  # Optional. In .env, set COMPOSE_PROFILES=postgres, POSTGRES_PASSWORD and
  # DATABASE_URL=postgres://mulligan:PASSWORD@postgres/mulligan
  postgres:
    profiles: [postgres]
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: mulligan
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mulligan]
      interval: 5s

volumes:
  data:
  postgres:
