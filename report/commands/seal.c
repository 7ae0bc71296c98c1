#include <limits.h>

#include "report/base/format.h"
#include "report/base/printable.h"
#include "report/commands/command.h"
#include "report/query/seal.h"

static bool run(void *options __attribute__((unused)), char **operands, struct failure *failure) {
    struct seal_tally tally = {0};
    bool good = true;
    for (; good && *operands; operands++)
        good = seal_selection(&(struct selection){.target = *operands, .all_runs = true}, &tally,
                              failure);
    if (good)
        printf(
            "sealed %s: of %s, %s have a name and %s a line; %s\n",
            format_counted((int64_t)tally.traces, "trace"),
            format_counted((int64_t)tally.calls, "call"), format_count((int64_t)tally.named, false),
            format_count((int64_t)tally.with_lines, false),
            tally.added ? name_printf("%s newly stored", format_count((int64_t)tally.added, false))
                        : "nothing new to store");
    fflush(stdout);
    array_each (limit, &tally.limits) complain("%s", limit->text);
    free(tally.limits.rows);
    return good;
}

const struct command seal_command = {
    .name = "seal",
    .operands = "TRACE...",
    .summary = "Stores function names, files and lines in a trace.",
    .details = "\nThe trace then answers on another machine, or after the program is replaced.\n"
               "`run` and `snapshot` do this unasked. Seal it again to add what a debug file\n"
               "tells. TRACE is a .jsonl file, the pid of a running process, or a folder, which\n"
               "means every trace in it.\n",
    .examples = "  heaptag seal heaptag.out\n"
                "  heaptag seal heaptag.out --debug-dir build/symbols\n"
                "  heaptag seal heaptag.out --sysroot unpacked-image\n",
    .operands_min = 1,
    .operands_max = INT_MAX,
    .finds_names = true,
    .run = run,
};
