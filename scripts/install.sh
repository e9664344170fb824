#!/usr/bin/env bash
# Installs what is missing, builds heddle without its tests, and installs it under PREFIX.
set -euo pipefail
if (($# != 1)) || [[ -z $1 || $1 == -* ]]; then
  echo "Usage: $0 PREFIX" >&2
  exit 2
fi
prefix=$(realpath --canonicalize-missing --no-symlinks "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

install_product_packages
build_release
cmake --install build-release --prefix "$prefix" --strip
