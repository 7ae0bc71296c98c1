# shellcheck shell=sh
# The Java compiler, and a program under two collectors and with no JIT.
# traces: javac java
LD_PRELOAD=$LIBRARY javac -J-XX:-UsePerfData -d . "$INPUTS/Tour.java"
for mode in -XX:+UseG1GC -XX:+UseSerialGC -Xint; do
    LD_PRELOAD=$LIBRARY java -XX:-UsePerfData -Xmx256m "$mode" Tour
done
