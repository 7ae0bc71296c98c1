#!/bin/sh
# Runs a command on a copy of the source, inside a root of another Debian release. It needs root.
#
#   SYSTEMS=FOLDER [MIRROR=URL] tools/matrix/debian.sh SUITE COMMAND...
#
# debootstrap makes SYSTEMS/SUITE once, with little more than make, so the command has to install
# what it needs as on a fresh machine. Mounts and processes are private, and end with the command.
set -eu
cd "$(dirname "$0")/../.."
[ "$(id -u)" = 0 ] || { echo "A root of Debian $1 can only be made and entered by root." >&2 && exit 1; }
mkdir -p "$SYSTEMS"
root=$(realpath "$SYSTEMS")/$1
copy=/src/$(basename "$PWD")

if [ ! -e "$root.made" ]; then
    echo "Making a root of Debian $1 in $root; the log is $root.log"
    rm -rf --one-file-system "$root"
    unshare --mount debootstrap --variant=minbase --include=make,ca-certificates "$1" "$root" \
        ${MIRROR:+"$MIRROR"} >"$root.log" 2>&1 || { tail "$root.log" >&2 && exit 1; }
    # No package may start a service, and npm trusts the authorities that this machine does.
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
    [ ! -d /usr/local/share/ca-certificates ] || cp -RL /usr/local/share/ca-certificates "$root/usr/local/share"
    chroot "$root" update-ca-certificates >>"$root.log" 2>&1
    touch "$root.made"
fi
cp -L /etc/resolv.conf /etc/hosts "$root/etc"
tools/install/copy_source.sh "$root$copy"
shift

# Not chroot, inside which the kernel refuses the user namespaces that some tests make. The shell
# stays as process 1, to reap orphans.
# shellcheck disable=SC2016 # for the inner shell
exec env -u MAKEFLAGS -u MAKELEVEL -u TMPDIR HOME=/root LC_ALL=C.UTF-8 PATH=/usr/sbin:/usr/bin \
    unshare --mount --pid --fork --kill-child sh -ec '
    mount --bind "$0" "$0"
    cd "$0"
    mount -t proc proc proc
    mount --rbind /sys sys
    mount --rbind /dev dev
    pivot_root . mnt
    umount --lazy /mnt
    cd "$1"
    shift
    "$@" || exit' "$root" "$copy" "$@"
