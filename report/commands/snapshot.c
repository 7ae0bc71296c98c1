#include "report/answers/round.h"
#include "report/base/progress.h"
#include "report/commands/inquiry.h"
#include "report/query/seal.h"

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

static void print_shot(int64_t seq, const char *path) {
    printf("snapshot %lld added to %s\n", (long long)seq, printable(path));
}

static bool print(const struct round *round, struct failure *failure) {
    progress_clear();
    array_each (shot, &round->shots) print_shot(shot->seq, shot->member->path);
    if (round->label)
        printf("labelled `%s` in %s\n", printable(round->label),
               format_processes(round->shots.count));
    array_each (refusal, &round->refusals) complain("%s", *refusal);
    return !round->refusals.count ||
           fail(failure, "no snapshot was taken of %s", format_processes(round->refusals.count));
}

/* The pid, if the target is a process with no descendants; or else 0. */
static pid_t lone_process(struct selection selection) {
    selection.whole_run = true;
    struct roster roster = {0};
    bool alone = roster_add(&roster, &selection, &(struct failure){0}) && roster.has_root &&
                 roster.images.count == 1;
    roster_free(&roster);
    return alone ? parse_pid(selection.target) : 0;
}

/* With no label to check, the snapshot does not depend on the trace being readable. */
static bool take_alone(pid_t pid, struct failure *failure) {
    int64_t seq;
    const char *path;
    if (!process_snapshot(pid, &seq, &path, failure)) return false;
    print_shot(seq, path);
    if (!seal_in_passing(&(struct selection){.target = path}, failure))
        complain("%s", failure->text);
    return true;
}

static bool run(void *context, char **operands, struct failure *failure) {
    struct options *options = context;
    options->inquiry.selection.target = operands[0];
    pid_t pid = options->label ? 0 : lone_process(options->inquiry.selection);
    if (pid) return take_alone(pid, failure);
    struct subject subject;
    struct round round = {0};
    bool good = subject_open(&subject, &options->inquiry.selection, failure) &&
                round_take(&round, &subject, options->label, failure) && print(&round, failure);
    struct failure unsealed;
    if (!round_seal(&round, &unsealed)) complain("%s", unsealed.text);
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
