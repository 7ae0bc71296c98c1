#include "preload/state/profiler.h"

#include "preload/state/gate.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"

#include <poll.h>
#include <time.h>
#include <unistd.h>

struct profiler profiler;
struct fork_page fork_page;
_Thread_local struct self self = {.gate = GATE_UNUSED};

void profiler_next_generation(void) {
    STORE_RELEASE(fork_page.generation, 2 * atomic_fetch_add(&profiler.generations, 1) + 1);
}

bool profiler_in_own_process(void) {
    long pid = OS_CALL(SYS_getpid);
    return pid > 0 && (pid == fork_page.pid || (!fork_page.pid && !fork_page.generation));
}

bool profiler_may_act(void) {
    return profiler.state == PROFILER_ON && !lock_any_held() &&
           (os_confinement() != CONFINED_NOT || profiler_in_own_process());
}

void profiler_limit(enum limit_id id, const char *subject, const char *text) {
    if (profiler.heap.ledger.view.header) ledger_limit(&profiler.heap.ledger, id, subject, text);
}

int64_t profiler_clock_us(int clock) {
    /* Not through the vDSO, which may fall back on the kernel or on a forbidden instruction. */
    struct timespec now = {0};
    OS_CALL(SYS_clock_gettime, clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void profiler_complain(const char *subject, const char *text) {
    char buffer[640];
    struct text line = TEXT_IN(buffer);
    const char *const parts[] = {"heaptag: ", subject, ": ", text};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) text_add(&line, parts[i]);
    for (size_t i = 0; i < line.length; i++)
        if ((unsigned char)buffer[i] < ' ' || buffer[i] == 0x7f) buffer[i] = '?';
    buffer[line.length] = '\n';
    /* A broken pipe would raise SIGPIPE, and a full one would hold the program up. */
    struct pollfd error = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (profiler.first_of_run && !profiler.forks &&
        OS_CALL(SYS_ppoll, &error, 1, &(struct timespec){0}) == 1 && error.revents == POLLOUT)
        OS_CALL(SYS_write, STDERR_FILENO, buffer, line.length + 1);
}
