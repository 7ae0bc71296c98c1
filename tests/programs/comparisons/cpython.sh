# shellcheck shell=sh
# CPython's tests of every module that reaches libc, or of $MODULES, with no network resource. It
# prints each test's result, but for the tests that docs/limits.md says must notice heaptag.
# traces: python3
# kills: many children
slow='multiprocessing_spawn asyncio concurrent_futures multiprocessing_forkserver multiprocessing_fork
    socket subprocess signal ssl'
quick='fork1 mmap posix pwd select stat wait4'
rest='_locale _xxsubinterpreters asyncore atexit bz2 c_locale_coercion cmath cmd_line crypt ctypes
    datetime dbm dbm_ndbm eintr epoll errno faulthandler fcntl file file_eintr fileio ftplib gc getpass
    glob grp hashlib httplib httpservers import interpreters io locale logging lzma mailbox math openpty
    os pathlib poll popen posixpath pty pyexpat queue readline resource selectors shutil spwd sqlite3
    strftime sys syslog tempfile thread threadedtempfile threading threading_local threadsignals time
    tracemalloc urllib2_localnet uuid wait3 zlib'
[ "$QUICK" ] && modules=$quick || modules="$slow $quick $rest"

# Each release of Python lacks a few.
tests=$(/usr/bin/python3 -m test --list-tests)
for module in ${MODULES:-$modules}; do
    if [ "$MODULES" ] || echo "$tests" | grep -qw "test_$module"; then
        set -- "$@" "test_$module"
    else
        echo "test_$module absent"
    fi
done

# A network namespace doesn't confine VSOCK or QIPCRTR sockets. On a kernel that has no UDP-Lite, its
# tests break the runner.
LD_PRELOAD=$LIBRARY /usr/bin/python3 -m test -v -j4 --timeout 1200 --junit-xml results.xml \
    --ignore '*VSOCK*' --ignore '*QIPCRTR*' --ignore '*UDPLITE*' "$@" 2>&1 | tee log >&2
sed 's/<testcase/\n&/g' results.xml | awk -F'"' '
    FILENAME != "-" { if (match($0, /^\| `test_[a-z_.]*`/)) excused[substr($0, 4, RLENGTH - 4)]; next }
    /^<testcase name=/ {
        parts = split($2, part, ".")
        name = part[2] "." part[parts]
        print $2, name in excused ? "excused" : /<(failure|error)/ ? "failed" : /<skipped/ ? "skipped" : "passed"
    }' /run/limits.md - | sort >results.txt
cat results.txt

# A module that breaks off has no results, which would be the same both ways.
if grep -E '^[0-9:]* load avg.*\] [a-z_.0-9]* (crashed|timed out|failed \(uncaught)' log; then exit 1; fi
grep -q ' passed$' results.txt
