#!/bin/sh
# Checks layering, formatting, shell scripts, Python, JavaScript and C. It runs every check, then fails if any did.
#
#   tools/lint.sh [FILE or FOLDER]...      by default, the whole project
set -u
cd "$(dirname "$0")/.." || exit
[ $# -gt 0 ] || set -- preload tagger report tests tools .ci
files=$(find "$@" -type f) || exit
page_tools=build/page/tools/node_modules/.bin
status=0

named() {
    echo "$files" | grep -E "$1"
}

# tidy PATTERN FLAG...
tidy() {
    pattern=$1
    shift
    findings=$(named "$pattern" | xargs -r -P "$(nproc)" -I{} \
        clang-tidy --quiet {} -- -fno-caret-diagnostics -D_GNU_SOURCE -I. "$@" 2>&1) || status=1
    # A finding in a header comes once for each file that includes it.
    echo "$findings" | awk '/: (error|warning): / { repeated = seen[$0]++ }
        NF && !repeated'
}

tools/layers.sh || status=1
named '\.(c|h|cpp)$' | xargs -r clang-format --dry-run --Werror || status=1
named '\.(sh|bash)$|^\.ci/run$' | xargs -r shellcheck --external-sources || status=1
named '\.py$' | xargs -r /usr/bin/flake8 --max-line-length 100 || status=1
named '\.m?js$' | xargs -r "$page_tools/eslint" --config report/page/packages/eslint.config.mjs \
    --max-warnings 0 --no-warn-ignored || status=1
if named '^report/page/web/' >/dev/null; then "$page_tools/tsc" -p report/page/packages || status=1; fi
tidy '\.c$' -std=gnu11 -isystem build/examples/wasm
tidy '\.cpp$' -std=gnu++17 -fsized-deallocation
[ $status != 0 ] || echo "lint: clean"
exit $status
