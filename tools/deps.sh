#!/bin/sh
# Installs the packages of tools/packages.txt that are missing, and starts no service.
#
#   tools/deps.sh [--check] USE...      USE is a word of the list's second column
#
# With --check it only names what is missing, and fails if anything is.
set -eu
cd "$(dirname "$0")/.."
unpacked=$PWD/build/packages
python=$(readlink /usr/bin/python3 || true)

# Prints "PACKAGE HOW" for each package that one of the given uses needs.
wanted() {
    sed "s/#.*//; ${python:+s/@PYTHON@/${python#python}/;} /@PYTHON@/d" tools/packages.txt | awk -v uses="$*" '
        BEGIN { gsub(/ /, "|", uses) }
        $2 ~ "(^|,)(" uses ")(,|$)" { print $1, $3 }'
}

is_installed() {
    case $installed in *" $1 "*) ;; *) return 1 ;; esac
}

is_offered() {
    apt-cache show "$1" 2>/dev/null | grep -q '^Filename:'
}

# Of "NAME|OTHER", the first that this release has, or else the last.
offered_name() {
    for name in $(echo "$1" | tr '|' ' '); do
        if is_offered "$name"; then break; fi
    done
    echo "$name"
}

apt_as_root() {
    set -- env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# The shared libraries that a package depends on and that are not installed.
missing_libraries() {
    for dependency in $(apt-cache depends "$1" | awk '$1 == "Depends:" && $2 ~ /^lib/ { print $2 }'); do
        if ! is_installed "$dependency" && apt-cache show "$dependency" | grep -q '^Section:.*libs$'; then
            echo "$dependency"
        fi
    done
}

# unpack PACKAGE HOW
unpack() {
    download=$(mktemp -d)
    chmod 755 "$download"
    (cd "$download" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$(offered_name "$1")")
    case $2 in
    *only=*) dpkg-deb --fsys-tarfile "$download"/*.deb | tar -xC "$unpacked" --wildcards "${2#*only=}" ;;
    *) dpkg-deb --extract "$download"/*.deb "$unpacked" ;;
    esac
    rm -r "$download"
    # A link into an installed package, such as redis-server into redis-tools, has to leave the tree.
    find "$unpacked" -xtype l -path '*bin/*' | while read -r link; do
        target=$(readlink -m "$link")
        ln -sf "${target#"$(readlink -f "$unpacked")"}" "$link"
    done
    touch "$unpacked/.have-$1"
}

check=false
if [ "${1-}" = --check ]; then check=true && shift; fi
if ! command -v dpkg-query >/dev/null; then
    $check || echo "Not Debian or Ubuntu: see that you have the packages of tools/packages.txt." >&2
    exit 0
fi

installed=" $(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | tr '\n' ' ')"
missing=$(wanted "$@" | while read -r package how; do
    case $how in
    *unpack*) [ -e "$unpacked/.have-$package" ] ;;
    command=*) command -v "${how#command=}" >/dev/null ;;
    *) is_installed "$package" ;;
    esac || [ -e "$unpacked/.absent-$package" ] || echo "$package $how"
done)
[ -n "$missing" ] || exit 0
names=$(echo "$missing" | cut -d' ' -f1 | paste -sd' ')
if $check; then
    echo "Missing packages: $names. 'make deps' installs them; CHECK_PACKAGES=no builds without." >&2
    exit 1
fi

echo "Installing missing packages (servers are only unpacked, under build/packages/): $names"
mkdir -p "$unpacked"
apt_as_root update || echo "Could not update the package lists; trying those that are here." >&2
to_install='' to_unpack=''
while read -r package how; do
    case $how in *optional*)
        is_offered "$package" || { touch "$unpacked/.absent-$package" && continue; } ;;
    esac
    case $how in
    *unpack*)
        to_unpack="$to_unpack $package"
        to_install="$to_install $(missing_libraries "$(offered_name "$package")")"
        ;;
    *) to_install="$to_install $package" ;;
    esac
done <<END
$missing
END
uses=$*
# shellcheck disable=SC2086 # a list of words
set -- $to_install
[ $# = 0 ] || apt_as_root install -y --no-install-recommends "$@" >/dev/null
for package in $to_unpack; do
    unpack "$package" "$(echo "$missing" | awk -v name="$package" '$1 == name { print $2 }')"
done

# Packages that are named after Python's version can be asked for only once Python is there.
# shellcheck disable=SC2086 # a list of words
[ -n "$python" ] || [ ! -L /usr/bin/python3 ] || tools/deps.sh $uses
