#!/bin/bash
# Runs the benchmarks, and fails if one misses its target.
#
#   [RUNS=5] [ONLY='sqlite jq'] tools/bench/bench.sh [PART]...
#
# A part is a file of parts/, run with the functions of measure.sh and workloads.sh at hand. To add
# one, add a file.
set -euo pipefail
cd "$(dirname "$0")/../.."
export LC_ALL=C
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
. tools/bench/measure.sh
. tools/bench/workloads.sh

mapfile -t known < <(basename -s .sh tools/bench/parts/*.sh)
[ $# -gt 0 ] || set -- "${known[@]}"
for part; do
    [ -f "tools/bench/parts/$part.sh" ] || die "no part '$part'; there are: ${known[*]}"
done

echo "$(sed -n 's/^model name.*: //p;T;q' /proc/cpuinfo), $(nproc) cores; rounds: $runs"
for part; do
    printf '\n== %s\n' "$part"
    # shellcheck source=/dev/null
    (. "tools/bench/parts/$part.sh")
done
if [ -s "$work/missed" ]; then
    printf '\nMissed:\n%s\n' "$(cat "$work/missed")"
    exit 1
fi
