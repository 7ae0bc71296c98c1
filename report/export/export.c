#include "report/export/export.h"

#include <strings.h>
#include <sys/stat.h>

#include "report/analysis/answer.h"
#include "report/memory/memory.h"
#include "report/render/text.h"
#include "report/trace/folder.h"

#define FORMATS(X) X(pprof) X(folded) X(chrome) X(prometheus) X(csv)
#define DECLARE(name) extern const struct format name##_format;
#define ADDRESS(name) &name##_format,
FORMATS(DECLARE)

const struct format *format_named(const char *name) {
    static const struct format *const formats[] = {FORMATS(ADDRESS)};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i]->name) == 0) return formats[i];
    return NULL;
}

struct input {
    const char *target;
    bool in_folder; /* so it is left out, with a limit, if it can't be read */
};

struct inputs {
    ARRAY(struct input) list;
    struct map seen;
    bool any_running;
};

static bool is_running(const char *path) {
    const char *ledger_path = ledger_path_beside(path);
    struct ledger_file ledger;
    struct failure ignored;
    if (!ledger_path || !ledger_file_open(&ledger, ledger_path, false, &ignored)) return false;
    ledger_file_close(&ledger);
    return ledger.running;
}

static bool list_folder(struct exporter *exporter, struct inputs *inputs, const char *path,
                        struct failure *failure) {
    const struct export_request *request = exporter->request;
    int64_t pid = request->selection.pid;
    struct folder folder;
    if (!folder_list(&folder, path, failure)) return false;
    const char *run = folder_newest_run(&folder, pid);
    size_t before = inputs->list.count;
    int64_t others = 0;
    array_each (entry, &folder.entries) {
        if (pid && entry->header.pid != pid) continue;
        if (!request->all_runs && entry->header.run != run) {
            others++;
            continue;
        }
        *array_add(&inputs->list) = (struct input){entry->path, true};
        inputs->any_running |= is_running(entry->path);
    }
    if (others)
        limits_add(&exporter->limits, "other_runs",
                   "%s: %s of earlier runs left out; --all-runs adds them", path,
                   format_counted(others, "trace"));
    array_each (refusal, &folder.refusals)
        limits_add(&exporter->limits, "trace_unreadable", "left out: %s", *refusal);
    bool good = inputs->list.count > before;
    if (!good && folder.refusals.count)
        failed(failure, folder.refusals.rows[0]);
    else if (!good)
        fail(failure, "%s: no trace%s in this folder", path,
             pid ? name_printf(" of process %lld", (long long)pid) : "");
    folder_free(&folder);
    return good;
}

static bool list_inputs(struct exporter *exporter, struct inputs *inputs, struct failure *failure) {
    for (char **target = exporter->request->targets; *target; target++) {
        struct stat status;
        bool exists = stat(*target, &status) == 0;
        if (exists && S_ISDIR(status.st_mode)) {
            if (!list_folder(exporter, inputs, *target, failure)) return false;
        } else {
            *array_add(&inputs->list) = (struct input){*target, false};
            inputs->any_running |= !exists || is_running(*target);
        }
    }
    return true;
}

/* A glob names both files of a running process, and it must count once. */
static bool is_repeat(struct inputs *inputs, const struct trace_header *header) {
    uint64_t key = key_join(key_join(0, (uintptr_t)header->run), (uintptr_t)header->program);
    key = key_join(key_join(key, (uint64_t)header->pid), (uint64_t)header->start_unix_us);
    uint32_t *slot = map_slot(&inputs->seen, key);
    bool repeat = *slot;
    *slot = 1;
    return repeat;
}

static bool add_profile(struct exporter *exporter, const struct inputs *inputs,
                        struct profile *profile, struct failure *failure) {
    const struct trace *trace = &profile->trace;
    const struct snapshot *snapshot = find_snapshot(trace, exporter->request->seq, failure);
    if (!snapshot) return false;
    struct source source = {.moment = moment_at(profile, snapshot),
                            .gone = inputs->any_running && trace->fate != FATE_RUNNING &&
                                    exporter->request->seq == SEQ_DEFAULT};
    /* For the limit that says what the heap's figures leave out. */
    struct mappings mappings = mappings_at(profile, snapshot);
    mappings_free(&mappings);
    exporter->request->format->add(exporter, &source);
    exporter->processes++;
    if (source.gone)
        limits_add(&exporter->limits, "ended_not_live",
                   "processes that have ended add their allocations, but no live bytes");
    moment_limits(&source.moment, &exporter->limits);
    moment_free(&source.moment);
    return true;
}

static bool add_input(struct exporter *exporter, struct inputs *inputs, const struct input *input,
                      struct failure *failure) {
    struct selection selection = exporter->request->selection;
    selection.target = input->target;
    struct subject subject;
    bool good = subject_open(&subject, &selection, failure) &&
                (is_repeat(inputs, &subject.profile->trace.header) ||
                 add_profile(exporter, inputs, subject.profile, failure));
    subject_free(&subject);
    if (!good && input->in_folder)
        limits_add(&exporter->limits, "trace_unreadable", "left out: %s", failure->text);
    return good || input->in_folder;
}

bool export_write(FILE *stream, const struct export_request *request, struct limits *limits,
                  struct failure *failure) {
    struct exporter exporter = {
        .request = request, .stream = stream, .state = xcalloc(1, request->format->state_size)};
    struct inputs inputs = {0};
    bool good = list_inputs(&exporter, &inputs, failure);
    for (size_t i = 0; good && i < inputs.list.count; i++)
        good = add_input(&exporter, &inputs, &inputs.list.rows[i], failure);
    request->format->finish(&exporter);
    free(exporter.state);
    free(inputs.list.rows);
    map_free(&inputs.seen);
    *limits = exporter.limits;
    return good && exporter.processes;
}
