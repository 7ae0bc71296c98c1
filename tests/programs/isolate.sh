#!/bin/sh
# Runs one comparison one way, in namespaces of its own: its only network is loopback, it sees no
# other process, and all that it started ends with it.
#
#   tests/programs/isolate.sh NAME native|preloaded FOLDER
#
# Both ways see the same paths, which any user can reach. A script starts in /run/work/home, and has:
#
#   $LIBRARY     libheaptag.so, or nothing in the native run
#   $INPUTS      tests/programs/inputs
#   $PACKAGES    the unpacked servers
#   as_guest     a command that runs another as the user "guest", who is never root
set -eu
name=$1 way=$2 folder=$3

if [ "${4-}" != inside ]; then
    [ "$(id -u)" = 0 ] && as_self='' || as_self='--map-current-user --keep-caps'
    # shellcheck disable=SC2086 # a list of words
    exec timeout --foreground -s KILL "$([ "$name" = cpython ] && echo 1h || echo 10m)" \
        unshare $as_self --net --ipc --uts --pid --mount-proc --kill-child "$0" "$@" inside
fi

PATH=/run/bin:$PATH:/usr/sbin:/sbin
ip link set lo up
# This also hides the sockets of the machine's name services.
mount -t tmpfs -o mode=755 tmpfs /run
mount -t tmpfs tmpfs /dev/shm
mkdir /run/bin /run/work /run/packages /run/sshd
mount --bind "$folder" /run/work
[ ! -d build/packages ] || mount --bind build/packages /run/packages
cp -r tests/programs/inputs "tests/programs/comparisons/$name.sh" build/libheaptag.so docs/limits.md /run
chmod -R a+rX /run/inputs /run/libheaptag.so
chmod 755 /run/work
mkdir -m 1777 /run/work/traces /run/work/tmp
mkdir -m 755 /run/work/home

# Root keeps what it takes to become another user, and nothing that could change the machine.
if [ "$(id -u)" = 0 ]; then
    guest=60123 group=60123
    become="setpriv --reuid=$guest --regid=$group --clear-groups"
    rights=--bounding-set=-all,+setuid,+setgid,+sys_chroot,+chown,+dac_override,+fowner,+kill
else
    guest=$(id -u) group=$(id -g) become='' rights=--ambient-caps=-all
fi
printf '#!/bin/sh\nexec %s "$@"\n' "$become" >/run/bin/as_guest
chmod 755 /run/bin /run/bin/as_guest
chown "$guest:$group" /run/work/home
cat >/run/passwd <<END
root:*:0:0::/root:/bin/sh
guest:*:$guest:$group::/run/work/home:/bin/sh
sshd:*:60124:60124::/run/sshd:/usr/sbin/nologin
nobody:*:65534:65534::/nonexistent:/usr/sbin/nologin
END
chmod 644 /run/passwd
mount --bind /run/passwd /etc/passwd

cd /run/work/home
[ "$way" = preloaded ] && library=/run/libheaptag.so || library=''
# This shell stays as the namespace's first process, which takes in orphans and ignores signals. A
# job in the background would inherit an ignored SIGINT, but for --default-signal.
prlimit --core=0: setpriv --inh-caps=-all "$rights" env -i --default-signal PATH="$PATH" HOME="$PWD" \
    TMPDIR=/run/work/tmp LANG=C.UTF-8 QUICK="${QUICK-}" MODULES="${MODULES-}" INPUTS=/run/inputs \
    PACKAGES=/run/packages LIBRARY="$library" HEAPTAG_OUT=/run/work/traces sh -eu "/run/$name.sh" || exit
