#!/bin/sh
# Records runs under a released build, with that build's answers on them: one that forks, one that is
# sampled, and one that is killed and leaves its ledger. It never replaces a file.
#
#   tests/formats/record_answers.sh BUILD_FOLDER
set -eu
build=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."
archive=$PWD/tests/formats/1/answered/$("$build/heaptag" --version | cut -d' ' -f2).tar.gz
[ ! -e "$archive" ] || { echo "$archive is already there" >&2 && exit 1; }
make -s build/fixtures/answers/rich

# A trace holds the paths of the files that were loaded, so these run from a neutral place. They use
# copies of the loader and libc that are then removed, and whose build IDs lead to no debug file, so
# no answer has a name from this machine.
work=$(mktemp -d /tmp/heaptag.XXXXXX)
trap 'rm -rf "$work"' EXIT
mkdir "$work/files" "$work/answered"
cp "$build/libheaptag.so" build/fixtures/answers/rich "$work/files"
ldd build/fixtures/answers/rich | grep -o '/[^ ]*' | xargs cp -t "$work/files"
for file in "$work"/files/ld-* "$work"/files/libc.so.6; do
    note=$(objdump --section-headers "$file" | awk '$2 == ".note.gnu.build-id" { print $6 }')
    printf 'no debug' | dd of="$file" bs=1 seek=$((0x$note + 16)) conv=notrunc status=none
done
cd "$work/answered"
play() {
    env -i HEAPTAG_OUT="$1" HEAPTAG_STACKS="$2" HEAPTAG_SAMPLE_BYTES=4096 "$work"/files/ld-* \
        --library-path "$work/files" --preload "$work/files/libheaptag.so" "$work/files/rich" "$3"
}
play forked full forked
play sampled sampled finished
play killed full killed || [ $? = 137 ]
rm -r "$work/files"

count=0
ask() {
    count=$((count + 1))
    echo "$* --json" >$count.question
    "$build/heaptag" "$@" --json >$count.question.json || [ $? = 1 ]
}
for trace in forked sampled killed forked/*.jsonl; do
    ask report "$trace" --by stack
    ask diff "$trace" --by stack
    ask read "$trace"
done
for trace in forked sampled killed; do
    ask report "$trace" --at 1
    ask check "$trace" --peak 1MB --live image=1MB --request-p99 0ns
done
ask diff forked killed

mkdir -p "$(dirname "$archive")"
tar -C "$work" --sparse --sort=name --owner=0 --group=0 --numeric-owner -czf "$archive" answered
ls "$archive"
