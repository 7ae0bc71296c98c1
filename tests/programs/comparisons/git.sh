# shellcheck shell=sh
# git, with its threads, hooks and helper programs, and a clone from its daemon.
# traces: git git-daemon
export GIT_CONFIG_NOSYSTEM=1 GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'

g() {
    LD_PRELOAD=$LIBRARY git -c user.name=Test -c user.email=test@example.org "$@"
}

g init -q -b main origin
cd origin || exit
printf '#!/bin/sh\ngit rev-parse HEAD >>../hook.txt\n' >.git/hooks/post-commit
chmod +x .git/hooks/post-commit
for round in 1 2 3 4 5; do
    for file in $(seq 100); do seq "$file" $((round * 500)) >"file$file"; done
    g add .
    g commit -q -m "Round $round"
done
g checkout -q -b side HEAD~2
echo other >>file1
g commit -q -a -m 'Change the end'
g merge main || echo "conflict, with status $?"
g merge --abort
g rebase -q -X theirs main
g gc -q --aggressive
g fsck --strict --no-dangling
g grep --threads 4 -c 777 | sha256sum
g blame file7 | sha256sum
g archive HEAD | sha256sum
cd ..
g daemon --listen=127.0.0.1 --export-all --base-path="$PWD" &
for _ in $(seq 100); do
    if g ls-remote git://127.0.0.1/origin; then break; fi
    sleep 0.1
done
g clone -q git://127.0.0.1/origin copy
g -C copy log --all --stat --format='%H %s' | sha256sum
cat hook.txt
