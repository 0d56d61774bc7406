# BASE can be any Debian-based image with Node and npm.
ARG BASE=node:24-bookworm-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts/bundle.js scripts/
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${BASE}
# Debian packages that your repositories need, such as "python3 python3-venv make g++".
ARG TOOLCHAINS=""
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git ${TOOLCHAINS} \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 10001 --create-home mulligan \
  && install -d -o mulligan -g mulligan -m 700 /data

# Install outside /usr, because /usr is mounted in every sandbox.
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist/bin dist/bin
COPY package.json app.yml .env.example LICENSE ./
RUN ln -s /app/dist/bin/mulligan.js /usr/local/bin/mulligan

ENV DATA_DIR=/data HOST=0.0.0.0 PORT=3000
# DATA_DIR must be a volume: workspaces are overlay mounts, which cannot be nested in the container's overlay.
VOLUME /data
USER 10001
EXPOSE 3000
HEALTHCHECK --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/healthz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["mulligan"]
CMD ["serve"]
