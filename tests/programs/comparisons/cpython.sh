# shellcheck shell=sh
# CPython's tests of every module that reaches libc, or of $MODULES, with no network resource. It
# prints each test's result, but for the tests that docs/limits.md says must notice heaptag.
# traces: python3
# kills: many children
quick='fork1 mmap posix pwd select stat wait4'
all="$quick _locale _xxsubinterpreters asyncio asyncore atexit bz2 c_locale_coercion cmath cmd_line
    concurrent_futures crypt ctypes datetime dbm dbm_ndbm eintr epoll errno faulthandler fcntl file
    file_eintr fileio ftplib gc getpass glob grp hashlib httplib httpservers import interpreters io ioctl
    locale logging lzma mailbox math multiprocessing_fork multiprocessing_forkserver
    multiprocessing_spawn openpty os pathlib poll popen posixpath pty pyexpat queue readline resource
    selectors shutil signal socket socketserver spwd sqlite3 ssl strftime subprocess sys syslog tempfile
    thread threadedtempfile threading threading_local threadsignals time tracemalloc urllib2_localnet
    uuid wait3 zlib"
[ "$QUICK" ] && modules=$quick || modules=$all

# A network namespace doesn't confine VSOCK or QIPCRTR sockets.
# shellcheck disable=SC2046,SC2086 # a list of words
LD_PRELOAD=$LIBRARY /usr/bin/python3 -m test -v -j4 --timeout 1200 --junit-xml results.xml \
    --ignore '*VSOCK*' --ignore '*QIPCRTR*' $(printf 'test_%s\n' ${MODULES:-$modules}) >&2 || true
sed 's/<testcase/\n&/g' results.xml | awk -F'"' '
    FILENAME != "-" { if (match($0, /^\| `test_[a-z_]*`/)) excused[substr($0, 4, RLENGTH - 4)]; next }
    /^<testcase name=/ {
        last = $2
        sub(/.*\./, "", last)
        print $2, last in excused ? "excused" : /<(failure|error)/ ? "failed" : /<skipped/ ? "skipped" : "passed"
    }' /run/limits.md - | sort >results.txt
cat results.txt
grep -q ' passed$' results.txt
