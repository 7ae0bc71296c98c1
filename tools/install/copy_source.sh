#!/bin/sh
# Makes FOLDER a copy of the source. Files keep their times, and FOLDER/build stays, so a later build
# there redoes only what has changed.
#
#   tools/install/copy_source.sh FOLDER
set -eu
mkdir -p "$1"
copy=$(realpath "$1")
cd "$(dirname "$0")/../.."
for part in Makefile ./*.md .ci .clang-* .gitignore docs preload report tagger tests tools; do
    rm -rf "${copy:?}/$part"
    [ ! -e "$part" ] || cp -RPp "$part" "$copy"
done
