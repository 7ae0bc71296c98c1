#!/bin/sh
# Records this version's files, which every later version must read: a finished trace, and the trace
# and ledger of two processes that were killed. It never replaces a file.
#
#   tests/formats/record.sh [SUFFIX]      a suffix tells apart two layouts of one version
set -eu
cd "$(dirname "$0")/../.."
name=$(tools/install/version.sh)${1:+-$1}
stem=$PWD/tests/formats/1/$name
long=$PWD/tests/formats/long/$name.tar.gz
for file in "$stem.jsonl" "$stem-killed.tar.gz" "$long"; do
    [ ! -e "$file" ] || { echo "$file is already there" >&2 && exit 1; }
done
make -s all build/fixtures/formats/known

# A trace holds the paths of the files that were loaded, so these run from a neutral place.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp build/libheaptag.so build/fixtures/formats/known "$work"
cd "$work"
env -i HEAPTAG_OUT=finished LD_PRELOAD="$work/libheaptag.so" ./known finished
install -D -m 644 finished/*.jsonl "$stem.jsonl"

# archive SCENARIO FILE
archive() {
    env -i HEAPTAG_OUT=killed LD_PRELOAD="$work/libheaptag.so" ./known "$1" || [ $? = 137 ]
    tar --sparse --sort=name --owner=0 --group=0 --numeric-owner -czf "$2" killed
    rm -r killed
}
archive killed "$stem-killed.tar.gz"
archive killed_after_a_long_request "$long"
ls "$stem"* "$long"
