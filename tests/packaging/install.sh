#!/usr/bin/env bash
# Usage: install.sh BUILD_FOLDER
# Installs the build, moves it to a folder with a space, and uses it through a link.
set -euxo pipefail
build=$1
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(realpath "$(mktemp -d)")
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

# As a toolkit's libraries often are, these are on the search path, and must lose.
mkdir decoys
touch decoys/{libcuda.so.1,libcudart.so.13,libcublas.so.13}
export LD_LIBRARY_PATH=$scratch/decoys

DESTDIR=$scratch/staged cmake --install "$build" --prefix /nowhere >/dev/null
mv staged/nowhere 'my tools'
rmdir staged
ln -s 'my tools' link
prefix=$scratch/link
samples=$prefix/share/doc/heddle/samples

# It has every library of the build, and none of them looks outside the install.
diff <(cd "$build/lib/heddle" && find . | sort) <(cd link/lib/heddle && find . | sort)
if readelf --dynamic link/bin/heddle link/lib/heddle/*.so* | grep PATH | grep -F "$build"; then
  exit 1
fi
test -s link/share/doc/heddle/NOTICE
test -s link/share/man/man1/heddle.1

# No library or header is where a loader or a compiler looks by default.
diff <(ls link link/lib link/include) - <<'END'
link:
bin
include
lib
share

link/include:
heddle

link/lib:
cmake
heddle
END

ln -s "$prefix/bin/heddle" command
./command info | grep -Fx "libraries: $scratch/my tools/lib/heddle"
./command launch "$samples/vector-math/job.yaml"
./command nvcc "$here/../cli/project/square.cu" -o square
./square

export PKG_CONFIG_PATH=$scratch/my\ tools/share/pkgconfig
version=$(pkg-config --modversion heddle)
test "$(./command --version)" = "heddle $version"
pkg-config --cflags --libs heddle heddle-nvml heddle-cudart-13 heddle-cublas-13 |
  xargs cc "$samples/vector-math/main.c" -o vector-math -lm
./vector-math "$samples/vector-math/kernels.ptx"

cmake -S "$here/consumer" -B consumer -G Ninja -DCMAKE_PREFIX_PATH="$prefix" -DSAMPLES="$samples" \
  -DWANTED_VERSION="$version"
cmake --build consumer
ctest --test-dir consumer --output-on-failure --no-tests=error
