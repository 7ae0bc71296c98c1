#include "report/query/prune.h"

#include <stdio.h>

#include "report/base/format.h"
#include "report/base/printable.h"
#include "report/commands/command.h"

struct options {
    int64_t keep_bytes;
};

static const struct flag *flag_at(size_t index) {
    static const struct flag keep = {"keep", "SIZE", "the most that the folder should take, or 0",
                                     take_size, INTO(keep_bytes)};
    return index ? NULL : &keep;
}

static bool run(void *context, char **operands, struct failure *failure) {
    const struct options *options = context;
    if (options->keep_bytes < 0) return fail(failure, "prune needs --keep SIZE, such as 100MB");
    struct pruning pruning = {.folder = operands[0], .keep_bytes = options->keep_bytes};
    if (!prune(&pruning, failure)) return false;
    printf("folded %s into totals: %s took %s, and now takes %s\n",
           format_processes(pruning.folded), printable(pruning.folder),
           format_bytes(pruning.bytes_before, false), format_bytes(pruning.bytes, false));
    if (pruning.keep_bytes && pruning.bytes > pruning.keep_bytes)
        printf("that is over %s: the rest is totals, unreadable traces, and processes that are "
               "not known to have ended\n",
               format_bytes(pruning.keep_bytes, false));
    return true;
}

const struct command prune_command = {
    .name = "prune",
    .operands = "FOLDER",
    .summary = "Holds a folder to a size, by folding ended processes into totals.",
    .details = "\nThose that ended first go first. Their counts, stacks and times stay in every\n"
               "answer, so no total falls. It is safe beside running processes and exports, and\n"
               "if it is killed.\n",
    .examples = "  heaptag prune heaptag.out --keep 100MB\n"
                "  heaptag prune heaptag.out --keep 0\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = 1,
    .options = &(struct options){.keep_bytes = -1},
    .run = run,
};
