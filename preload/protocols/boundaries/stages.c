#include "preload/protocols/boundaries/stages.h"

#include "tagger/time/arithmetic.h"

static _Thread_local struct {
    request_id request;
    struct request_clocks since, mark;
    enum stage stage;
    bool marked;
    bool queue_unknown;
} served;

static entry_id phase_of(enum stage stage) {
    static const char names[STAGES][9] = {"params", "input", "queue", "handler", "response"};
    static _Atomic entry_id entries[STAGES], pending;
    /* What is known of the wait then is only its part inside the process. */
    if (stage == STAGE_QUEUE && served.queue_unknown)
        return scopes_entry_once(&pending, ENTRY_PHASE, "pending", CLASS_NONE);
    return scopes_entry_once(&entries[stage], ENTRY_PHASE, names[stage], CLASS_NONE);
}

static void settle(void) {
    struct request_clocks now = served.mark;
    if (!served.marked && !requests_read_clocks(served.request, &now)) return;
    requests_add_phase(served.request, phase_of(served.stage),
                       elapsed(served.since.wall_ns, now.wall_ns),
                       elapsed(served.since.cpu_ns, now.cpu_ns));
    served.since = now;
    served.marked = false;
}

static void put_down(void (*stop)(request_id request)) {
    if (!served.request) return;
    served.marked = false;
    requests_resume(served.request); /* a request of the program's own may have displaced it */
    settle();
    stop(served.request);
    served.request = 0;
}

request_id stages_begin(enum stage stage, uint64_t start_ns, uint64_t queue_ns, bool queue_known) {
    static _Atomic entry_id name;
    put_down(requests_suspend);
    served.queue_unknown = !queue_known;
    served.request = requests_begin(0, 0, elapsed(queue_ns, start_ns));
    requests_name(served.request, scopes_entry_once(&name, ENTRY_LABEL, "fastcgi", CLASS_NONE),
                  false);
    served.stage = stage;
    served.since = (struct request_clocks){.wall_ns = queue_ns};
    /* Every record has every phase that is known, in this order. */
    for (enum stage each = 0; each < STAGES; each++)
        if (each != STAGE_QUEUE || !served.queue_unknown)
            requests_add_phase(served.request, phase_of(each), each == STAGE_QUEUE ? queue_ns : 0,
                               0);
    return served.request;
}

request_id stages_request(void) {
    return served.request;
}

enum stage stages_present(void) {
    return served.stage;
}

bool stages_serve(request_id request, enum stage stage, bool queue_known) {
    if (request != served.request) put_down(requests_suspend);
    requests_resume(request);
    if (request == served.request) return true;
    if (!requests_read_clocks(request, &served.since)) return false;
    served.request = request;
    served.queue_unknown = !queue_known;
    served.stage = stage;
    return true;
}

void stages_move(enum stage stage) {
    if (served.request && stage != served.stage) settle();
    served.stage = stage;
    served.marked = false;
}

void stages_mark(void) {
    served.marked = requests_read_clocks(served.request, &served.mark);
}

void stages_drop_mark(void) {
    served.marked = false;
}

void stages_answer(void) {
    put_down(requests_answer);
}

void stages_end(void) {
    put_down(requests_end);
}
