#!/bin/sh
# Prints each link of the manual that leads to no file or heading, and each page that the code names
# and the manual lacks. Anchors are made from headings as GitHub makes them.
#
#   tests/docs/check_links.sh PROJECT
set -eu
cd "$1"
export LC_ALL=C

# shellcheck disable=SC2035,SC2046 # no path of the project has a space or starts with a dash
awk '
    function note(path, target) { links[++count] = path; shown[count] = FILENAME ":" FNR ": " target }
    function exists(path) { return path in known || (path !~ /#/ && system("test -e \"" path "\"") == 0) }
    FILENAME !~ /\.md$/ {
        for (rest = $0; match(rest, /docs\/[a-z.-]+\.md/); rest = substr(rest, RSTART + RLENGTH))
            note(substr(rest, RSTART, RLENGTH), substr(rest, RSTART, RLENGTH))
        next
    }
    FNR == 1 { known[FILENAME]; folder = FILENAME; sub(/[^\/]*$/, "", folder) }
    /^ *```/ { fenced = !fenced }
    fenced { next }
    /^#+ / {
        anchor = tolower($0)
        sub(/^#+ /, "", anchor); gsub(/[^a-z0-9 _-]/, "", anchor); gsub(/ /, "-", anchor)
        known[FILENAME "#" anchor]
    }
    {
        for (rest = $0; match(rest, /\]\([^)]*\)/); rest = substr(rest, RSTART + RLENGTH)) {
            target = substr(rest, RSTART + 2, RLENGTH - 3)
            if (target ~ /^https?:/) continue
            path = (target ~ /^#/ ? FILENAME : folder) target
            sub(/^docs\/\.\.\//, "", path)
            note(path, target)
        }
    }
    END {
        for (i = 1; i <= count; i++)
            if (!exists(links[i])) { print shown[i] " leads nowhere"; failed = 1 }
        exit failed
    }' *.md docs/*.md $(grep -rIls 'docs/.*\.md' preload report tagger tools)
