#!/bin/sh
# Packs what `make` built as $PACKAGE_DIR/heaptag_VERSION_ARCHITECTURE.deb, for this release of
# Debian or Ubuntu. MAINTAINER fills the field of that name.
set -eu
cd "$(dirname "$0")/../.."
umask 022
version=$(tools/install/version.sh)
architecture=$(dpkg --print-architecture)
package=$PACKAGE_DIR/heaptag_${version}_$architecture.deb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/heaptag

PREFIX=/usr DESTDIR=$root tools/install/install.sh install >/dev/null
strip --strip-unneeded "$root/usr/bin/heaptag" "$root/usr/lib/heaptag/libheaptag.so"
gzip -9n "$root/usr/share/man/man1/heaptag.1"

mkdir -p "$root/DEBIAN"
: >"$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "$root/usr/bin/heaptag" \
    "$root/usr/lib/heaptag/libheaptag.so")

# The library carries its own libunwind, but HEAPTAG_CHECK_STACKS opens the system's to compare with.
cat >"$root/DEBIAN/control" <<END
Package: heaptag
Version: $version
Architecture: $architecture
Maintainer: ${MAINTAINER:-unspecified}
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}, libunwind8
Suggests: libjemalloc2
Section: devel
Priority: optional
Description: memory and time profiler for unmodified programs
 Preloaded into a program, heaptag counts every allocation by tag, thread and
 stack, and times hostcalls, frames and requests. It writes snapshots at exit
 or on a signal, and one command turns them into answers.
END
(cd "$root" && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
mkdir -p "$PACKAGE_DIR"
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
