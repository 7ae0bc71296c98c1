#!/bin/sh
# Prints heaptag's version, which needs no build.
sed -n 's/^#define VERSION "\(.*\)"$/\1/p' "$(dirname "$0")/../../report/commands/command.h" | grep .
