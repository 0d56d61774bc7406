#!/usr/bin/env bash
# Installs the PostgreSQL binaries. The system tests and the load benchmark each start their own server.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/system-packages.sh

command -v initdb >/dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || install_packages postgresql
