#!/usr/bin/env bash
# `npm test`: installs what is missing, builds, and runs the tests. Arguments narrow them down.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/environment.sh
if [ -d node_modules ]; then npm run --silent build; else npm ci --no-audit --no-fund; fi
exec npx vitest run --dir test --config vitest.config.ts "$@"
