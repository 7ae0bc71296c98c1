/* `attach` and `detach`. */
#include "report/attach/attach.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "report/attach/errand.h"
#include "report/commands/inquiry.h"

#include "report/commands/setup.h"
#include "report/query/seal.h"
#include "tagger/rules/quantity.h"

struct options {
    int64_t for_ns;
    bool quiet;
    const char *out;
};

static bool take_time(void *field, const struct flag *flag, const char *value,
                      struct failure *failure) {
    *(int64_t *)field = quantity_whole(value, UNIT_NS);
    return *(int64_t *)field > 0 ||
           refuse(flag, "a time with its unit, such as 30s or 5m", value, failure);
}

static const struct flag quiet_flag = {"quiet", NULL, "print nothing but errors", take_switch,
                                       INTO(quiet)};

static const struct flag *attach_flag_at(size_t index) {
    static const struct flag for_flag = {"for", "TIME", "then wait, detach and print what grew",
                                         take_time, INTO(for_ns)};
    const struct flag *flag = index ? setup_flag(index - 1, NULL) : &for_flag;
    /* The last of them, --allocator, can't change a running process. */
    return flag && !setup_flag(index, NULL) ? &quiet_flag : flag;
}

static bool pid_of(const char *operand, pid_t *pid, struct failure *failure) {
    *pid = parse_pid(operand);
    return *pid || fail(failure, "`%s` is not a process's id", operand);
}

/* The process may be unable to read a rules file of ours, so it gets the lines. */
static const char *rule_lines(const struct settings *settings) {
    struct mapping file = {0};
    struct failure ignored;
    if (settings->rules) mapping_of_file(&file, settings->rules, &ignored);
    const char *lines = name_printf("HEAPTAG_RULE_LINES=%.*s\n%s", (int)file.size, file.bytes ?: "",
                                    settings->rule_lines ?: "");
    mapping_close(&file);
    return lines;
}

static bool attach(struct attachment *attachment, pid_t pid, const struct settings *settings,
                   const char *run, struct failure *failure) {
    ARRAY(const char *) given = {0};
    *array_add(&given) = rule_lines(settings);
    *array_add(&given) = name_printf("HEAPTAG_RUN=%s", run);
    for (char **variable = environ; *variable; variable++)
        if (starts_with(*variable, "HEAPTAG_") && !starts_with(*variable, "HEAPTAG_RULES="))
            *array_add(&given) = *variable;
    *array_add(&given) = NULL;
    struct out_folder folder;
    bool made = out_folder_make(&folder, settings->out, failure);
    bool good = made && attach_tree(attachment, pid, given.rows, &folder, failure);
    if (made && !good) {
        if (attachment->inner && attachment->traces == folder.path) unlink(folder.path);
        out_folder_abandon(&folder);
        fail(failure, "can't attach to %d: %s", pid, failure->text);
    }
    if (good && attachment->inner && attachment->traces != folder.path)
        attachment->home = folder.path;
    free(given.rows);
    return good;
}

static bool tell(const char *done, struct attachment *attachment, bool quiet,
                 struct failure *failure) {
    if (!quiet)
        fprintf(stderr, "%s %s; the longest pause was %s%s%s\n", done,
                format_processes(attachment->processes), format_milliseconds(attachment->pause_us),
                attachment->traces ? "; traces: " : "", printable(attachment->traces ?: ""));
    array_each (refusal, &attachment->refusals) complain("%s", *refusal);
    free(attachment->refusals.rows);
    return !attachment->refusals.count ||
           fail(failure, "%s could not be reached",
                format_counted((int64_t)attachment->refusals.count, "worker"));
}

static sigset_t ending_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int *signal = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; *signal; signal++)
        sigaddset(&signals, *signal);
    return signals;
}

/* Until the time is up, the user interrupts us, or the process and its workers have all ended. */
static void wait_for(int64_t ns, struct pids *pids) {
    enum { LOOK_US = 200000 };
    sigset_t ending = ending_signals();
    bool any_alive = true;
    for (int64_t until_us = monotonic_us() + ns / 1000, left_us;
         any_alive && (left_us = until_us - monotonic_us()) > 0;) {
        if (sigtimedwait(&ending, NULL,
                         &(struct timespec){0, 1000 * (left_us < LOOK_US ? left_us : LOOK_US)}) > 0)
            return;
        any_alive = false;
        array_each (pid, pids) any_alive |= !strchr("ZX", *process_status(*pid, "State"));
    }
}

/* `home` is where traces go that are among the processes' own files; with NULL they stay. */
static bool finish_traces(struct attachment *attachment, const char *home, const char *run,
                          struct failure *failure) {
    if (!attachment->traces) return true;
    if (!seal_in_passing(&(struct selection){.target = attachment->traces, .run = run}, failure))
        complain("%s", failure->text);
    if (!attachment->inner || !home) return true;
    attachment->traces = home;
    return staging_bring_out(attachment->inner, home, failure);
}

static bool watch_for(const struct options *options, pid_t pid, const struct attachment *attached,
                      const char *run, struct failure *failure) {
    struct pids pids = {0};
    list_tree(&pids, pid);
    wait_for(options->for_ns, &pids);
    struct attachment detached = {.traces = attached->traces, .inner = attached->inner};
    bool good = detach_tree(&detached, pid, &pids, failure) ||
                fail(failure, "can't detach from %d: %s", pid, failure->text);
    free(pids.rows);
    good = good && finish_traces(&detached, attached->home ?: attached->traces, run, failure) &&
           tell("detached from", &detached, options->quiet, failure);
    struct inquiry inquiry = INQUIRY_DEFAULT;
    inquiry.selection = (struct selection){.target = detached.traces, .run = run};
    return good && (options->quiet || report_print(stdout, &inquiry, failure));
}

static bool run_attach(void *context, char **operands, struct failure *failure) {
    const struct options *options = context;
    struct settings settings;
    struct attachment attachment = {0};
    const char *run = setup_run_id();
    pid_t pid;
    /* With --for, they mean that the time is up. */
    sigset_t ending = ending_signals();
    if (options->for_ns) sigprocmask(SIG_BLOCK, &ending, NULL);
    if (!pid_of(operands[0], &pid, failure) || !setup_read(&settings, failure) ||
        !attach(&attachment, pid, &settings, run, failure))
        return false;
    bool whole = tell("attached to", &attachment, options->quiet, failure);
    return (!options->for_ns || watch_for(options, pid, &attachment, run, failure)) && whole;
}

const struct command attach_command = {
    .name = "attach",
    .operands = "PID",
    .summary = "Starts profiling a process that is already running, and its workers.",
    .details =
        "\nEverything is counted from then on. It needs no debugger, but takes the same right to\n"
        "trace the process. Workers are its descendants that run the same executable.\n",
    .examples = "  heaptag attach $(pidof redis-server) --for 30s\n"
                "  heaptag attach 4242 --python objects --out /tmp/profile\n",
    .flag = attach_flag_at,
    .operands_min = 1,
    .operands_max = 1,
    .options = &(struct options){.quiet = false},
    .finds_names = true,
    .run = run_attach,
};

static const struct flag *detach_flag_at(size_t index) {
    static const struct flag out_flag = {
        "out", "DIR", "where to move traces that are inside a container", take_text, INTO(out)};
    return index == 0 ? &out_flag : index == 1 ? &quiet_flag : NULL;
}

static bool run_detach(void *context, char **operands, struct failure *failure) {
    const struct options *options = context;
    struct attachment attachment = {0};
    pid_t pid;
    if (!pid_of(operands[0], &pid, failure)) return false;
    if (!detach_tree(&attachment, pid, &(struct pids){0}, failure))
        return fail(failure, "can't detach from %d: %s", pid, failure->text);
    return finish_traces(&attachment, options->out, NULL, failure) &&
           tell("detached from", &attachment, options->quiet, failure);
}

const struct command detach_command = {
    .name = "detach",
    .operands = "PID",
    .summary = "Ends an attach: finishes the traces, and gives back heaptag's memory.",
    .details = "",
    .examples = "  heaptag detach $(pidof redis-server)\n",
    .flag = detach_flag_at,
    .operands_min = 1,
    .operands_max = 1,
    .options = &(struct options){.quiet = false},
    .finds_names = true,
    .run = run_detach,
};
