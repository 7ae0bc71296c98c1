#include <stdio.h>

#include "report/base/format.h"
#include "report/base/printable.h"
#include "report/commands/command.h"
#include "report/model/ledger_file.h"

static bool run(void *options __attribute__((unused)), char **operands, struct failure *failure) {
    pid_t pid = parse_pid(operands[0]);
    if (!pid)
        return fail(failure, "snapshot takes the pid of a running process, not `%s`", operands[0]);
    int64_t seq;
    const char *path;
    if (!process_snapshot(pid, &seq, &path, failure)) return false;
    printf("snapshot %lld added to %s\n", (long long)seq, printable(path));
    return true;
}

const struct command snapshot_command = {
    .name = "snapshot",
    .operands = "PID",
    .summary = "Adds a snapshot to a running process's trace, with no signal.",
    .details = "\nIt reads the process's ledger, so it suits a program that has its own use for\n"
               "SIGUSR1, or that is stopped. Run it as the process's user or as root.\n",
    .examples = "  heaptag snapshot $(pidof memcached)\n"
                "  heaptag snapshot 4242; sleep 60; heaptag snapshot 4242\n"
                "  heaptag diff 4242 --from 1 --to 2\n",
    .operands_min = 1,
    .operands_max = 1,
    .run = run,
};
