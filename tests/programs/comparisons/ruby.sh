# shellcheck shell=sh
# traces: ruby
LD_PRELOAD=$LIBRARY ruby "$INPUTS/tour.rb"
