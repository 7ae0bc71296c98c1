#!/bin/sh
# Makes FOLDER a copy of the source. FOLDER/build stays, and a later build there redoes just what has
# changed. Contents decide that, since a file may have been edited while the last copy was being built.
#
#   tools/install/copy_source.sh FOLDER
set -eu
mkdir -p "$1"
copy=$(realpath "$1")
cd "$(dirname "$0")/../.."
last=$(mktemp -d "$copy/last.XXXXXX")
trap 'rm -rf "$last"' EXIT
for part in Makefile ./*.md .ci .clang-* .gitignore docs preload report tagger tests tools; do
    [ ! -e "$copy/$part" ] || mv "$copy/$part" "$last"
    [ -e "$part" ] || continue
    cp -RPp "$part" "$copy"
    [ -e "$last/$part" ] || continue
    find "$part" -type f | while read -r file; do
        if cmp -s "$copy/$file" "$last/$file"; then touch -r "$last/$file" "$copy/$file"; else touch "$copy/$file"; fi
    done
done
