#!/usr/bin/env bash
# Installs what is missing, builds heddle and this sample into build/, and runs the sample.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

install_build_packages >&2
configure build >&2
build build product vector-math >&2
exec build/bin/heddle run -- build/samples/vector-math/vector-math samples/vector-math/kernels.ptx
