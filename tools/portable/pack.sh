#!/bin/sh
# Packs the library, build/portable/heaptag and the libraries that it needs, as
# $PACKAGE_DIR/heaptag-VERSION-linux-x86_64.tar.gz.
#
#   tools/portable/pack.sh OLDEST_GLIBC CONDA_PREFIX ZYDIS_LIBRARY
# shellcheck disable=SC2016 # $ORIGIN is for the loader, and ${pcfiledir} for pkg-config
set -eu
cd "$(dirname "$0")/../.."
umask 022
oldest=$1 conda=$2 zydis=$3
name=heaptag-$(tools/install/version.sh)-linux-x86_64
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/$name
private=$prefix/lib/heaptag/private
licences=$prefix/share/doc/heaptag/licences

# The licence of the conda package that holds lib/$1, and the recipe that names its source and patches.
credit() {
    record=$(grep -lF "\"lib/$1\"" "$conda"/conda-meta/*.json)
    package=$(jq -r .extracted_package_dir "$record")
    folder=$licences/$(basename "$record" .json)
    mkdir -p "$folder"
    cp -R "$package/info/licenses/." "$package/info/recipe" "$folder"
    jq -r --arg file "$1" '"\($file): \(.name) \(.version), \(.license)"' "$record" >>"$licences/private.txt"
}

# Copies the libraries that the file $1 needs, and theirs. The check below finds any that is left out.
carry_for() {
    patchelf --print-needed "$1" | while read -r library; do
        [ ! -e "$private/$library" ] || continue
        if [ -e "$conda/lib/$library" ]; then
            install -m 644 "$conda/lib/$library" "$private"
            credit "$library"
        else
            case $library in
            libZy*) install -m 644 "${zydis%/*}/$library" "$private" ;;
            *) continue ;;
            esac
            echo "$library: Zydis, MIT" >>"$licences/private.txt"
        fi
        patchelf --force-rpath --set-rpath '$ORIGIN' "$private/$library"
        carry_for "$private/$library"
    done
}

PREFIX=$prefix DESTDIR='' tools/install/install.sh install >/dev/null
sed -i 's|^prefix=.*|prefix=${pcfiledir}/../..|' "$prefix/share/pkgconfig/heaptag.pc"
install build/portable/heaptag "$prefix/bin"
strip --strip-unneeded "$prefix/bin/heaptag" "$prefix/lib/heaptag/libheaptag.so"
# DT_RPATH comes before LD_LIBRARY_PATH, which a user sets for the profiled program.
patchelf --force-rpath --set-rpath '$ORIGIN/../lib/heaptag/private' "$prefix/bin/heaptag"
mkdir -p "$private" "$licences"
carry_for "$prefix/bin/heaptag"
for part in libunwind libzydis libiberty liblzma; do
    [ -s "$licences/$part.txt" ] || { echo "This system has no copy of $part's licence." >&2 && exit 1; }
done
# The texts that libiberty's and elfutils's licences refer to.
(cd /usr/share/common-licenses && cp GPL-2 GPL-3 LGPL-2.1 "$licences")

for terminal in ansi linux screen screen-256color tmux tmux-256color vt100 vt220 xterm xterm-256color; do
    entry=$(cd "$conda/share/terminfo" && echo ./*/"$terminal")
    install -D -m 644 "$conda/share/terminfo/$entry" "$prefix/share/heaptag/terminfo/$entry"
done

tools/portable/check.sh "$oldest" "$prefix"
mkdir -p "$PACKAGE_DIR"
tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX \
    -czf "$work/$name.tar.gz" "$name"
mv "$work/$name.tar.gz" "$PACKAGE_DIR"
echo "$PACKAGE_DIR/$name.tar.gz"
