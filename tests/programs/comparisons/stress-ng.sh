# shellcheck shell=sh
# stress-ng's stressors of memory, processes and signals, each checking its own results. Those that
# are meant to exhaust memory or processes are left out, and the rest are bounded.
# traces: stress-ng
# kills: its workers
[ "$QUICK" ] && operations=20 || operations=1000

stress_once() {
    name=$1
    shift
    # zombie's check gives each child a moment to end, and so fails natively on a busy machine.
    [ "$name" = zombie ] || set -- --verify "$@"
    as_guest setpriv --no-new-privs timeout -s KILL 60 env LD_PRELOAD="$LIBRARY" \
        stress-ng "--$name" 1 "--$name-ops" "$operations" --timeout 1 --verbose "$@" >log 2>&1 && status=0 || status=$?
    cat log >&2
}

# stress NAME [OPTION]...
stress() {
    stress_once "$@"
    # On a busy machine, about one native run in 300 fails stress-ng's check of its own counters.
    if grep -q 'metrics corrupted' log &&
        ! grep -vE 'hash error in bogo-ops|metrics corrupted' log | grep -qE "$complaint"; then
        stress_once "$@"
    fi
    echo "$name: status $status, $(grep -cE "$complaint" log || true) complaints"
    [ "$status" = 0 ] || [ "$status" = "$lacks_resource" ] || [ "$status" = "$not_implemented" ]
}
complaint='stress-ng: (fail|error):|terminated on signal'
lacks_resource=3 not_implemented=4
all_ran=true

while read -r line; do
    # shellcheck disable=SC2086 # a list of words
    stress $line </dev/null || all_ran=false
done <<END
malloc --malloc-bytes 256K --malloc-max 256 --malloc-pthreads 2
memfd --memfd-bytes 16M --memfd-fds 16
mmap --mmap-bytes 16M
mmap --mmap-bytes 16M --mmap-file --mmap-mprotect
mremap --mremap-bytes 16M
msync --msync-bytes 16M
shm --shm-bytes 8M --shm-objs 4
shm-sysv --shm-sysv-bytes 8M --shm-sysv-segs 4
vm --vm-bytes 32M
vm-rw --vm-rw-bytes 16M
$(printf '%s\n' fault madvise mincore mmapaddr mmapfixed mprotect munmap remap stackmmap vm-segv vm-splice)
clone --clone-max 16
exec --exec-max 4
pthread --pthread-max 16
zombie --zombie-max 16
$(printf '%s\n' context daemon dynlib exit-group fork kill longjmp pidfd prctl rlimit seccomp session spawn vfork wait)
$(printf '%s\n' alarm bad-altstack itimer sigabrt sigchld sigfd sigfpe sigio signal signest sigpending)
$(printf '%s\n' sigpipe sigq sigrt sigsegv sigsuspend sigtrap timer)
END
$all_ran
