#!/usr/bin/env bash
# Runs a test file with the tools that ./dev installs. Without them it is skipped, unless STROBO_NO_SKIPS is set.
root=$(cd "$(dirname "$0")/../.." && pwd)
for tool in "$root"/{build-tools/node/bin/node,build-tools/perfetto/lib,node_modules/puppeteer-core}; do
  [[ -e $tool ]] && continue
  echo "skipped: $tool is missing. ./dev test installs it if micromamba is on the PATH."
  [[ -n ${STROBO_NO_SKIPS:-} ]] && exit 1
  exit 77
done
PATH=$root/build-tools/node/bin:$PATH exec node "$@"
