/* From a ledger to lines, and from there to its trace. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "report/model/appender.h"
#include "report/model/ledger_file.h"
#include "report/model/resume.h"
#include "tagger/thinning/thin.h"
#include "tagger/trace/recover.h"

static struct recover_facts facts_of(const struct ledger_file *ledger) {
    return (struct recover_facts){.rss_bytes = ledger->residence.rss_bytes,
                                  .own_bytes = ledger->residence.own_bytes,
                                  .resident = ledger->residence.resident,
                                  .sharing = ledger->residence.sharing,
                                  .running = ledger->running};
}

static bool write_to_stream(void *stream, const char *lines, size_t length) {
    return fwrite(lines, 1, length, stream) == length;
}

bool ledger_file_rest(const struct ledger_file *ledger, bool with_header, char **text,
                      size_t *length, struct failure *failure) {
    FILE *stream = open_memstream(text, length);
    bool good = stream && recover_rest(ledger->view, with_header, facts_of(ledger),
                                       (struct line_sink){write_to_stream, stream});
    if (stream && fclose(stream) != 0) good = false;
    return good || fail(failure, "%s: too large for the memory there is", ledger->path);
}

bool ledger_file_snapshot(const struct ledger_file *ledger, const char *label, int64_t *seq,
                          struct failure *failure) {
    struct appender appender;
    if (!appender_open(&appender, trace_path_beside(ledger->path), 0, failure)) return false;
    if (!appender.whole_size || appender.owner != ledger->owner) {
        appender_close(&appender, failure);
        return fail(failure, "%s: %s; `heaptag report` can still read the ledger", appender.path,
                    appender.whole_size ? "its owner is not the ledger's" : "it has no header");
    }
    appender_end_line(&appender);
    struct writer writer;
    writer_open(&writer, ledger->view, (struct line_sink){appender_write, &appender});
    resume_writer(&writer, &appender);
    *seq = recover_snapshot_with(&writer, facts_of(ledger), label);
    writer_close(&writer);
    if (*seq < 0 && !appender.error) appender.error = ENOMEM;
    if (!appender.error) thin_if_due(&appender.file, ledger->view);
    return appender_close(&appender, failure);
}

bool process_snapshot(pid_t pid, int64_t *seq, const char **path, struct failure *failure) {
    struct ledger_file ledger;
    if (!ledger_file_of_process(&ledger, pid, true, failure)) return false;
    *path = trace_path_beside(ledger.path);
    bool good = ledger_file_snapshot(&ledger, NULL, seq, failure);
    ledger_file_close(&ledger);
    return good;
}

bool ledger_file_fold(const struct ledger_file *ledger, struct failure *failure) {
    struct appender appender;
    if (!appender_open(&appender, trace_path_beside(ledger->path), O_CREAT, failure)) return false;
    if (!appender_cut_back(&appender)) {
        appender.error = errno;
    } else if (!recover_rest(ledger->view, appender.whole_size == 0, (struct recover_facts){0},
                             (struct line_sink){appender_write, &appender})) {
        if (!appender.error) appender.error = ENOMEM;
        appender_cut_back(&appender);
    }
    if (!appender_close(&appender, failure)) return false;
    return unlink(ledger->path) == 0 || errno == ENOENT ||
           fail(failure, "%s: %s", ledger->path, strerror(errno));
}

bool trace_append_ending(const char *path, int signal, struct failure *failure) {
    struct appender appender;
    if (!appender_open(&appender, path, 0, failure)) return false;
    const char *line = name_printf("{\"kind\":\"ending\",\"signal\":%d}\n", signal);
    if (appender.whole_size && appender_cut_back(&appender) &&
        !appender_write(&appender, line, strlen(line)))
        appender_cut_back(&appender);
    return appender_close(&appender, failure);
}
