# shellcheck shell=sh
# traces: node
LD_PRELOAD=$LIBRARY node "$INPUTS/tour.mjs"
