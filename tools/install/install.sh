#!/bin/sh
# Copies what `make` built to $DESTDIR$PREFIX, or removes it from there.
#
#   PREFIX=/usr/local [DESTDIR=FOLDER] tools/install/install.sh install|uninstall
set -eu
case $PREFIX in
/*) ;;
*) echo "PREFIX must be an absolute path, not '$PREFIX'" >&2 && exit 2 ;;
esac
root=${DESTDIR-}${PREFIX%/}
cd "$(dirname "$0")/../.."
umask 022

# each_file ACTION runs ACTION MODE SOURCE TARGET.
each_file() {
    "$1" 755 build/heaptag bin/heaptag
    "$1" 644 build/libheaptag.so lib/heaptag/libheaptag.so
    "$1" 644 preload/heaptag.h include/heaptag.h
    "$1" 644 "$pkg_config" share/pkgconfig/heaptag.pc
    "$1" 644 build/install/heaptag.1 share/man/man1/heaptag.1
    "$1" 644 build/install/heaptag.bash share/bash-completion/completions/heaptag
    "$1" 644 build/install/heaptag.zsh "share/zsh/$zsh_folder/_heaptag"
    "$1" 644 build/page/notices.txt share/doc/heaptag/chart-licences.txt
    # The library holds code of these four. Only Debian and Ubuntu keep their licences here.
    for part in libunwind libzydis libiberty liblzma; do
        file=/usr/share/doc/$part-dev/copyright
        [ ! -e "$file" ] || "$1" 644 "$file" "share/doc/heaptag/licences/$part.txt"
    done
    for file in tools/rules/*.rules; do "$1" 644 "$file" "share/heaptag/rules/${file##*/}"; done
    for file in README.md docs/*.*; do
        [ ! -e "$file" ] || "$1" 644 "$file" "share/doc/heaptag/$file"
    done
}

# By a rename, so that a running program keeps the library that it loaded, and one that starts
# meanwhile finds a whole one.
put() {
    install -D -m "$1" "$2" "$root/$3.new"
    mv -f "$root/$3.new" "$root/$3"
}

remove() {
    rm -f "$root/$3"
}

describe_to_pkg_config() {
    cat <<END
prefix=$(printf '%s\n' "${PREFIX%/}" | sed 's/[ "'\''\\#]/\\&/g')
includedir=\${prefix}/include
preload=\${prefix}/lib/heaptag/libheaptag.so
rulesdir=\${prefix}/share/heaptag/rules

Name: heaptag
Description: The optional API of the heaptag profiler; a header with nothing to link
Version: $(tools/install/version.sh)
Cflags: -I\${includedir}
END
}

# Debian's zsh searches site-functions only under /usr/local.
zsh_folder=site-functions
[ "${PREFIX%/}" != /usr ] || [ ! -e /etc/debian_version ] || zsh_folder=vendor-completions
pkg_config=$(mktemp)
trap 'rm -f "$pkg_config"' EXIT

if [ "$1" = install ]; then
    describe_to_pkg_config >"$pkg_config"
    each_file put
    echo "Installed heaptag in $root"
else
    each_file remove
    for folder in lib/heaptag share/heaptag share/doc/heaptag; do
        [ ! -d "$root/$folder" ] || find "$root/$folder" -type d -empty -delete
    done
    echo "Removed heaptag from $root"
fi
