#!/usr/bin/env bash
# Builds the package when npm packs it, links it or installs it from git.
set -euo pipefail

# For a global install from git, npm passes -g to the nested install in the clone. TypeScript is then not
# installed, and npm extracts other packages into the clone during the build.
if [ "${npm_config_global:-}" = true ] && [ ! -x node_modules/.bin/tsc ]; then
  echo 'npm cannot build a package during a global install. Pack it first:' >&2
  echo '  npm install -g "./$(npm pack --silent GIT-URL)"' >&2
  echo 'In a clone, run `npm ci` and then `npm link`.' >&2
  exit 1
fi

npm run --silent build
