#!/bin/sh
# Puts the chart libraries' files in build/page/libraries/, from a folder or else from npm.
#
#   report/page/packages/libraries.sh [FOLDER]
#
# libraries.sha256 lists the files, in the order that a page loads them. Whatever their source, they
# must match it. On failure the folder is left as it was.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
build=$here/../../../build/page
mkdir -p "$build"
work=$(mktemp -d "$build/fetch.XXXXXX")
trap 'rm -rf "$work"' EXIT

source=${1:-$work/node_modules}
if [ -z "${1-}" ]; then
    command -v npm >/dev/null || { echo "npm is not installed; 'make deps' installs it" >&2 && exit 1; }
    cp "$here/package.json" "$here/package-lock.json" "$work"
    (cd "$work" && timeout 60 npm ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund \
        --no-update-notifier --fetch-retries=0 --fetch-timeout=10000 --loglevel=error >/dev/null)
fi

mkdir "$work/libraries"
(cd "$source" && sha256sum --check --quiet "$here/libraries.sha256" >&2 &&
    awk '{ print $2 }' "$here/libraries.sha256" | xargs cp --parents -t "$work/libraries")
rm -rf "$build/libraries"
mv "$work/libraries" "$build/libraries"
