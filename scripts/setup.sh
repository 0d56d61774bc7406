#!/usr/bin/env bash
# Installs the npm dependencies, bubblewrap and prlimit if they are missing, then builds. Idempotent.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/system-packages.sh

if [ "$(uname -s)" != Linux ]; then
  echo "Mulligan's sandbox needs Linux. Use a Linux virtual machine, WSL 2 or the container (docs/setup.md)." >&2
  exit 1
fi
if ! printf 'v20.18.1\n%s\n' "$(node --version)" | sort -V -c 2>/dev/null; then
  echo "Mulligan needs Node 20.18.1 or later, and this is $(node --version)." >&2
  exit 1
fi

if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
  echo 'Installing the dependencies in package-lock.json (npm ci).' >&2
  npm ci --include=dev --ignore-scripts --no-audit --no-fund >&2
fi

command -v bwrap >/dev/null || install_packages bubblewrap
command -v prlimit >/dev/null || install_packages util-linux

npm run --silent build
