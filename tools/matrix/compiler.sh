#!/bin/sh
# Builds the library and the tool with another compiler, in a copy of the source, and runs the hook
# and heap tests on them, or those that FILTER picks. The tests and the programs that they profile are
# the ordinary build's, as a user's programs don't change with heaptag's compiler.
#
#   tools/matrix/compiler.sh FOLDER 'COMPILER [FLAG]...'
set -eu
cd "$(dirname "$0")/../.."
copy=$1
suites=$(sed -n 's/^Test(\([a-z_]*\),.*/\1/p' tests/e2e/hooks/*.c tests/e2e/heap/*.c | sort -u | paste -sd'|')

tools/install/copy_source.sh "$copy"
mkdir -p "$copy/build"
env -u MAKEFLAGS make -s -C "$copy" -j"$(nproc)" CC="$2" PAGE_LIBRARIES="$(realpath build/page/libraries)" all
for part in tests fixtures examples packages; do
    rm -rf "$copy/build/$part"
    cp -al "build/$part" "$copy/build"
done
"$copy/tests/support/run.sh" "${FILTER:-@($suites)}" "$copy/build/tests/e2e"
