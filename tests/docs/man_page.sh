#!/usr/bin/env bash
# Usage: man_page.sh HEDDLE
# The man page is well formed, and has just the commands and options of `heddle --help`. It and
# docs/settings.md have just the HEDDLE_* variables that the source names.
set -euo pipefail
heddle=$1
cd "$(dirname "$0")/../.."
page=cli/heddle.1

mandoc -Tlint "$page"

commands=$("$heddle" --help | grep -oP '^  \K\w+')
diff <(echo "$commands") <(grep -oP '^\.Ss \K.*' "$page")

for command in $commands; do
  diff <("$heddle" "$command" --help | grep -oP '^  -\K-[\w-]+') \
    <(sed -n "/^\.Ss $command$/,/^\.S[sh] /p" "$page" | grep -oP '^\.It Fl \K\S+')
done

variables=$(grep -rohP --include='*.c' '"\KHEDDLE_\w+(?=")' backend blas cli runtime | sort -u)
diff <(echo "$variables") <(grep -oP '^\.It Ev \KHEDDLE_\w+' "$page" | sort)
diff <(echo "$variables") <(grep -oP '^\| .\KHEDDLE_\w+' docs/settings.md | sort)
