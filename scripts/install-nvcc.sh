#!/usr/bin/env bash
# Installs nvcc, its headers, Thrust and CUB into FOLDER, from NVIDIA's packages on PyPI and under
# NVIDIA's licence. VERSION is a release of CUDA 13. A COMPONENT is an extra of the package
# cuda-toolkit, such as cublas, curand or nvrtc.
set -euo pipefail
if (($# == 0)) || [[ -z $1 || $1 == -* || ${2-13.} != 13.* ]]; then
  echo "Usage: $0 FOLDER [13.MINOR.UPDATE [COMPONENT...]]" >&2
  exit 2
fi
folder=$1 version=${2-13.0.2}
components=$(printf ',%s' crt nvvm cudart cccl "${@:3}")
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_packages g++ python3-venv
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
python3 -m venv "$scratch/python"
"$scratch/python/bin/pip" install --quiet --no-cache-dir --target "$scratch/wheels" \
  "cuda-toolkit[nvcc$components]==$version"
mkdir -p "$folder/packages"
cp -a "$scratch"/wheels/nvidia/cu13/* "$folder"
cp -a "$scratch"/wheels/*.dist-info "$folder/packages" # which hold the licences

# A wheel can hold no links, and nvcc and CMake look for these.
ln -sfT lib "$folder/lib64"
for library in "$folder"/lib/lib*.so.*; do
  ln -sf "${library##*/}" "${library%.so.*}.so"
done
echo "Installed $folder/bin/nvcc"
