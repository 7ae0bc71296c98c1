# shellcheck shell=bash
# Python's calls and objects beside memray, on conda-forge's Python with its own allocator.

folder=${SYSTEMS:-build/systems}/memray
if [ ! -e "$folder/made" ] && ! tools/portable/conda.sh "$folder" python=3.13 memray; then
    echo "Skipped: it needs memray from conda-forge."
    return
fi
unset PYTHONMALLOC

with_objects() { with_heaptag HEAPTAG_PYTHON=objects "$@"; }
with_memray() { metered "$1" -m memray run -q -o "${traces:?}/memray" "${@:2}"; }
with_memray_objects() { with_memray "$1" --trace-python-allocators "${@:2}"; }

interleave 'memray memray_objects native heaptag objects' "$folder/bin/python3" tools/workloads/records.py
echo "memray: $(median_and_spread 't[2] / t[1]' native memray) times native;" \
    "with every object $(median_and_spread 't[2] / t[1]' native memray_objects)"
at_most 'times native' 'frames' 1.15 't[2] / t[1]' native heaptag
echo "objects: $(median_and_spread 't[2] / t[1]' native objects) times native"
at_most "of memray's added time" 'objects' 0.25 '(t[2] - t[1]) / (t[3] - t[1])' native objects memray_objects
