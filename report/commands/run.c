#include <limits.h>
#include <unistd.h>

#include "report/commands/inquiry.h"
#include "report/commands/setup.h"
#include "report/launch/launch.h"
#include "report/query/seal.h"

static int status;

struct options {
    struct setup setup;
    bool quiet;
    int64_t keep_bytes;
};

static const struct flag *flag_at(size_t index) {
    static const struct flag quiet = {"quiet", NULL, "print no summary", take_switch, INTO(quiet)};
    static const struct flag keep = {"keep", "SIZE",
                                     "hold the folder to this size, as `prune` does", take_size,
                                     INTO(keep_bytes)};
    return setup_flag(index, &keep) ?: setup_flag(index - 1, &quiet);
}

static void explain_no_trace(const char *folder, const struct settings *settings) {
    if (settings->only)
        complain("no trace was written: no program's name matched HEAPTAG_ONLY, `%s`",
                 settings->only);
    else
        complain("no trace was written to %s: the disk may be full, the folder may have been "
                 "deleted, or the program did not load the library or is built with a sanitizer",
                 folder);
}

static void print_run_summary(const char *folder, const char *run_id) {
    struct inquiry inquiry = INQUIRY_DEFAULT;
    inquiry.selection = (struct selection){.target = folder, .run = run_id};
    struct failure failure;
    if (!report_print(stderr, &inquiry, &failure)) complain("%s", failure.text);
}

static bool run(void *context, char **program, struct failure *failure) {
    const struct options *options = context;
    struct settings settings;
    struct out_folder folder;
    if (!setup_read(&settings, failure) || !program_can_be_profiled(program[0], failure) ||
        !preload_arrange(options->setup.allocator, failure) ||
        !out_folder_make(&folder, settings.out, failure))
        return false;
    const char *run_id = setup_run_id();
    setenv("HEAPTAG_OUT", folder.path, true);
    setenv("HEAPTAG_RUN", run_id, true);

    struct ending ending;
    struct keeper keeper = {.keep_bytes = options->keep_bytes, .run = run_id};
    if (!child_run(program, &folder, &keeper, &ending, failure)) {
        complain("%s", failure->text);
        out_folder_abandon(&folder);
        status = ending.status;
        return true;
    }
    size_t traces = out_folder_finish(&folder, run_id, &ending);
    child_release_signals();
    if (ending.signal && (!traces || options->quiet || traces > 1))
        complain("%s was ended by %s", program[0], signal_name(ending.signal));
    if (!traces) {
        explain_no_trace(folder.path, &settings);
        out_folder_abandon(&folder);
    } else {
        if (!seal_in_passing(&(struct selection){.target = folder.path, .run = run_id}, failure))
            complain("%s", failure->text);
        if (!options->quiet) print_run_summary(folder.path, run_id);
        keeper_finish(&keeper, &folder);
    }
    status = child_pass_on(&ending);
    return true;
}

const struct command run_command = {
    .name = "run",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .summary = "Runs a program under the profiler, and prints a summary to stderr.",
    .details =
        "\nSignals and the exit status are passed on. Without --out, each run takes a fresh\n"
        "folder: heaptag.out, then heaptag.out.2, and so on.\n",
    .examples = "  heaptag run -- jq length big.json\n"
                "  heaptag run --rule 'tag sorted-sets function zadd*' -- redis-server\n"
                "  heaptag run --allocator jemalloc --out /tmp/profile -- ./server --port 8080\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = INT_MAX,
    .flags_first = true,
    .options = &(struct options){.keep_bytes = -1},
    .finds_names = true,
    .run = run,
    .status = &status,
};
