#include "report/answers/round.h"
#include "report/base/progress.h"
#include "report/commands/inquiry.h"
#include "report/commands/seal.h"

struct options {
    struct inquiry inquiry; /* first, for the options that it shares */
    const char *label;
};

static const struct flag *flag_at(size_t index) {
    static const struct flag flags[] = {
        {"label", "NAME", "what --from, --to and --at call it", take_text, INTO(label)},
        {"pid", "PID", "only this process, and none of its descendants", .take = take_pid},
        PROGRAM_FLAG,
    };
    return index < COUNT_OF(flags) ? &flags[index] : NULL;
}

static bool print(const struct round *round, struct failure *failure) {
    progress_clear();
    array_each (shot, &round->shots)
        printf("snapshot %lld added to %s\n", (long long)shot->seq, printable(shot->member->path));
    if (round->label)
        printf("labelled `%s` in %s\n", printable(round->label),
               format_processes(round->shots.count));
    array_each (refusal, &round->refusals) complain("%s", *refusal);
    return !round->refusals.count ||
           fail(failure, "no snapshot was taken of %s", format_processes(round->refusals.count));
}

static bool run(void *context, char **operands, struct failure *failure) {
    struct options *options = context;
    options->inquiry.selection.target = operands[0];
    struct subject subject;
    struct round round = {0};
    bool good = subject_open(&subject, &options->inquiry.selection, failure) &&
                round_take(&round, &subject, options->label, failure) && print(&round, failure);
    array_each (shot, &round.shots)
        seal_in_passing(&(struct selection){.target = shot->member->path});
    round_free(&round);
    subject_free(&subject);
    return good;
}

const struct command snapshot_command = {
    .name = "snapshot",
    .operands = "TRACE",
    .summary = "Adds a snapshot to the trace of each running process, with no signal.",
    .details = "\nIt reads the processes' ledgers, so it suits a program that has its own use for\n"
               "SIGUSR1, or that is stopped. Run it as their user or as root.\n\n" TRACE_HELP,
    .examples = "  heaptag snapshot $(pidof memcached)\n"
                "  heaptag snapshot heaptag.out --label before\n"
                "  heaptag snapshot heaptag.out --label after\n"
                "  heaptag diff heaptag.out --from before --to after\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = 1,
    .options = &(struct options){.inquiry = INQUIRY_DEFAULT},
    .finds_names = true,
    .run = run,
};
