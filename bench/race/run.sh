#!/usr/bin/env bash
# Builds heddle, installs the peers, and runs the race. It passes its arguments to race.py.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

(
  cd "$root"
  # shellcheck source=scripts/setup.sh
  source scripts/setup.sh
  install_build_packages
  configure build
  build build race
  bash bench/race/install-peers.sh
) >&2
exec "${XDG_CACHE_HOME:-$HOME/.cache}/heddle-race/python/bin/python" -B "$root/bench/race/race.py" "$@"
