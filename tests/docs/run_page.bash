#!/bin/bash
# Runs a page's ```sh blocks in order, as one script, in the current folder, which should be empty.
# Any command that fails is a failure. Blocks of other kinds, such as ```console, are not run.
# A line that ends in "# exits N" must give that status. A block of another kind whose first line is
# "# NAME.EXTENSION" is saved as that file.
#
#   tests/docs/run_page.bash PAGE.md        with the heaptag to try on the PATH
set -Eeuo pipefail
page=$1
project=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/docs/world.bash
. "$project/tests/docs/world.bash"

# Other lines become blank, so that line numbers are the page's.
awk '/^ *```/ { kind = kind ? "" : $1; file = ""; opened = NR; print ""; next }
    kind && kind != "```sh" && NR == opened + 1 && /^# [a-z_-]+\.[a-z]+$/ { file = $2 }
    file { print >file }
    kind == "```sh" && /# exits [0-9]+$/ { sub(/# exits.*/, "\\&\\& status=0 || status=$?; [ $status = " $NF " ]") }
    { print kind == "```sh" ? $0 : "" }' "$page" >.page
grep -q . .page || exit 0

trap 'echo "${page#"$project/"}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
prepare_for "$(basename "$page" .md)" >/dev/null
# shellcheck source=/dev/null
. ./.page
# What it left in the background ends with it.
# shellcheck disable=SC2046 # a list of ids
kill $(jobs -pr) 2>/dev/null || true
wait
