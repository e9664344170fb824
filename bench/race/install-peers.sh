#!/usr/bin/env bash
# Installs the peers, and a Python with NumPy for the harness, from conda-forge.
set -euo pipefail

cache="${XDG_CACHE_HOME:-$HOME/.cache}/heddle-race"

if ! command -v micromamba >/dev/null; then
  echo "install-peers.sh: micromamba is not on PATH" >&2
  exit 1
fi

# Each gets an environment of its own, so that no package holds another back.
environment() {
  local prefix="$cache/$1"
  shift
  [ -e "$prefix/complete" ] && return
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
  touch "$prefix/complete"
}

environment python python=3.12 numpy
environment pocl pocl=7.1
if [ "$(uname -m)" = x86_64 ]; then
  environment intel intel-opencl-rt=2026.2
fi
