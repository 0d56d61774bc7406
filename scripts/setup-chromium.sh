#!/usr/bin/env bash
# Installs Chromium for the dashboard's browser tests.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/system-packages.sh

command -v chromium >/dev/null || command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null ||
  install_packages chromium
