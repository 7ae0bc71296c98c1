#!/bin/sh
# Packs the source as $PACKAGE_DIR/heaptag-VERSION.tar.gz. The report page's chart libraries go
# where the build looks before it asks npm, so the tarball builds with no network.
set -eu
cd "$(dirname "$0")/../.."
name=heaptag-$(tools/install/version.sh)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

tools/install/copy_source.sh "$work/$name"
rm -rf "$work/$name/report/page/libraries"
cp -R build/page/libraries "$work/$name/report/page/libraries"

mkdir -p "$PACKAGE_DIR"
tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX \
    --exclude-backups -czf "$work/$name.tar.gz" "$name"
mv "$work/$name.tar.gz" "$PACKAGE_DIR"
echo "$PACKAGE_DIR/$name.tar.gz"
