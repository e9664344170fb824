#!/usr/bin/env bash
# Each library exports its own names and no others, and needs neither LLVM nor the C++ library.
set -euo pipefail
export LC_ALL=C
libraries=$1
list=$(dirname "$0")/../../runtime/driver/entry_points.def

exported() {
    nm --dynamic --defined-only --format=just-symbols "$libraries/$1" | sort
}

listed() {
    sed -nE -e 's/^CALL\((\w+), (\w*),.*/\1\2/p' \
        -e 's/^STREAM_CALL\((\w+), (\w*),.* (\w+)\)/\1\2\n\1\2\3/p' "$list" | sort
}

diff <(listed) <(exported libcuda.so.1)

core=$(exported libheddle-core.so)
grep -q '^heddle_launch@@HEDDLE_PRIVATE$' <<<"$core"
if grep -Ev '^((heddle_|__jit_debug_)\w+@@)?HEDDLE_PRIVATE(@@HEDDLE_PRIVATE)?$' <<<"$core"; then
    echo "the core exports the names above" >&2
    exit 1
fi

if readelf --dynamic "$libraries/libheddle-core.so" | grep -E 'NEEDED.*(LLVM|stdc\+\+)'; then
    echo "the core needs the libraries above" >&2
    exit 1
fi
