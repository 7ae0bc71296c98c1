#!/bin/sh
# Checks that each folder uses only those below it in the map of docs/design.md, that no folder or
# subfolder is on an include cycle, and that only a processor's own folders know its particulars.
set -u
cd "$(dirname "$0")/.." || exit
status=0

# Prints "FILE INCLUDED" for each of the project's own includes.
includes() {
    grep -rE '^ *# *include +"' --include='*.[chS]' preload report tagger | sed 's/:[^"]*"/ /; s/".*//'
}

includes | awk '
    function folder(path, parts) { return split(path, parts, "/") > 2 ? parts[1] "/" parts[2] "/" : "" }
    function fault(why) { print $1 " includes " $2 ", " why; failed = 1 }
    FILENAME != "-" {
        if (match($0, /^\| `(preload|report|tagger)\/[a-z_]+\/` \|/)) row[substr($0, 4, RLENGTH - 6)] = FNR
        next
    }
    $2 !~ /^(preload|report|tagger|build\/generated)\// { fault("which is not named from the root"); next }
    $1 ~ /^preload/ && $2 ~ /^report/ { fault("but the library may use nothing of the command"); next }
    folder($1) == "" || folder($2) == "" || $2 ~ /^build/ { next }
    !(folder($1) in row) || !(folder($2) in row) { fault("and the map lacks one of their folders"); next }
    row[folder($2)] < row[folder($1)] { fault("which lies above it in the map") }
    END { exit failed }' docs/design.md - >&2 || status=1

includes | sed -E 's,/[^/ ]*( |$),\1,g' | tsort >/dev/null || status=1

if grep -rl --exclude-dir=model 'report/model/keys.h' report >&2; then
    echo "Only report/model/ may read a trace's keys" >&2
    status=1
fi

# heaptag.h stands alone in a program's source, so it has its own branch for each processor.
if grep -rnEi 'x86|xmm|rdtsc|cpuid|ia32|REG_R[A-Z]{2}|%r[a-z]{2}\b|GLIBC_2\.' --include='*.[chS]' \
    --exclude-dir=x86_64 --exclude=cpu.h --exclude=heaptag.h preload tagger >&2; then
    echo "What is particular to a processor belongs in a folder of its name, behind cpu.h" >&2
    status=1
fi
exit $status
