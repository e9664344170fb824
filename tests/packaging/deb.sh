#!/usr/bin/env bash
# Usage: deb.sh BUILD_FOLDER
# Makes the .deb, has lintian check it, and runs what it holds without installing it.
set -euxo pipefail
command -v lintian >/dev/null || { echo "needs lintian"; exit 77; }
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

cpack --config "$1/CPackConfig.cmake"
lintian --fail-on error,warning heddle_*.deb
dpkg-deb --field heddle_*.deb Depends | grep libyaml
dpkg-deb --extract heddle_*.deb root
root/usr/bin/heddle launch root/usr/share/doc/heddle/samples/vector-math/job.yaml
