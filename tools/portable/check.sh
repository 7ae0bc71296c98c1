#!/bin/sh
# Fails if a program or library under PREFIX needs more than glibc VERSION and the libraries in
# PREFIX/lib/heaptag/private, and says what.
#
#   tools/portable/check.sh VERSION PREFIX
set -eu
export LC_ALL=C
oldest=$1
prefix=$2

faults_of() {
    readelf --wide --version-info "$1" | sed -n 's/.*Name: GLIBC_\([^ ]*\) .*/\1/p' | sort -u |
        while read -r version; do
            # A name such as PRIVATE or ABI_DT_RELR sorts after every number.
            [ "$(printf '%s\n' "$version" "$oldest" | sort -V | tail -n1)" = "$oldest" ] ||
                echo "$1 needs GLIBC_$version, which glibc $oldest does not promise"
        done
    for library in $(patchelf --print-needed "$1"); do
        case $library in
        libc.so.6 | libm.so.6 | libdl.so.2 | libpthread.so.0 | librt.so.1 | ld-linux-x86-64.so.2) ;;
        *)
            [ -e "$prefix/lib/heaptag/private/$library" ] && [ "${1##*/}" != libheaptag.so ] ||
                echo "$1 needs $library, which is neither glibc's nor carried for it"
            ;;
        esac
    done
}

files=$(find "$prefix/bin" "$prefix/lib" -type f)
faults=$(echo "$files" | while read -r file; do
    if readelf --file-header "$file" >/dev/null; then faults_of "$file"; else echo "$file is not ELF"; fi
done)
[ -z "$faults" ] || { echo "$faults" >&2 && exit 1; }
