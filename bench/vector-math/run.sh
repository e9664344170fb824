#!/usr/bin/env bash
# Builds and runs the benchmark of vector-math's kernels against the same loops in C.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

install_build_packages >&2
configure build >&2
build build bench-vector-math >&2

# An empty cache, so that the first launches compile.
cache=$(mktemp -d)
trap 'rm -rf "$cache"' EXIT
XDG_CACHE_HOME=$cache build/bench/vector-math/bench-vector-math
