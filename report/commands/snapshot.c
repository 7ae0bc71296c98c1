#include "report/analysis/subject.h"
#include "report/commands/command.h"
#include "report/render/text.h"
#include "report/trace/ledger_file.h"

extern const struct command snapshot_command;

static bool take_snapshot(const char *operand, struct failure *failure) {
    int64_t pid;
    if (!parse_number(operand, &pid) || pid > INT32_MAX)
        return fail(failure, "snapshot takes the pid of a running process, not `%s`", operand);
    struct ledger_file ledger;
    if (!ledger_file_of_process(&ledger, (pid_t)pid, true, failure)) return false;
    int64_t seq;
    bool good = ledger_file_snapshot(&ledger, &seq, failure);
    if (good)
        printf("snapshot %lld added to %s\n", (long long)seq,
               printable(trace_path_beside(ledger.path)));
    ledger_file_close(&ledger);
    return good;
}

static int run(int count, char **arguments) {
    int status;
    char **operands = command_parse(&snapshot_command, count, arguments, NULL, &status);
    if (!operands) return status;
    struct failure failure;
    return take_snapshot(operands[0], &failure) ? EXIT_SUCCESS : command_failed(&failure);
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
