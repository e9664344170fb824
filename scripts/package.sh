#!/usr/bin/env bash
# Installs what is missing, builds heddle without its tests, and leaves a .deb in build-release/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

install_product_packages dpkg-dev file
build_release
build build-release package
