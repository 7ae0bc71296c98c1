#!/bin/sh
# Installs packages of conda-forge in FOLDER, which is made anew unless it was made with the same
# arguments. FOLDER/made holds them.
#
#   tools/portable/conda.sh FOLDER [MICROMAMBA'S OPTION]... PACKAGE...
set -eu
folder=$(realpath -m "$1")
shift
[ "$(cat "$folder/made" 2>/dev/null)" != "$*" ] || exit 0
if ! command -v micromamba >/dev/null; then
    echo "micromamba is not on the PATH. 'make portable' and 'make matrix' need it, to get an old" \
        "glibc and other compilers from conda-forge. 'make', 'make demo' and 'make test' don't." >&2
    exit 1
fi
echo "Installing from conda-forge in $folder: $*"
rm -rf "$folder"
micromamba create --quiet --yes --no-rc --override-channels --channel conda-forge --prefix "$folder" "$@"
echo "$*" >"$folder/made"
