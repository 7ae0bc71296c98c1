#include "preload/leaks/leaks.h"

#include "preload/leaks/standstill.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/next.h"
#include "preload/output/snapshots.h"
#include "preload/state/anchor.h"
#include "preload/state/cold.h"
#include "preload/workers/enter.h"
#include "tagger/base/os.h"
#include "tagger/scan/layout.h"
#include "tagger/scan/room.h"
#include "tagger/scan/scan.h"

extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier): the loader's name */

void leaks_open(void) {
    if (!anchor.layout) {
        void (*static_tls)(size_t * size, size_t * alignment) =
            dynamic_first("_dl_get_tls_static_info");
        if (static_tls) static_tls(&anchor.static_tls_bytes, &(size_t){0});
        anchor.heap = (uintptr_t)&profiler.heap;
        anchor.copier = (uintptr_t)cpu_copy_process;
        anchor.allocator_code = (uintptr_t)next.malloc;
        anchor.program_data = (uintptr_t)dynamic_executable()->l_ld;
        anchor.is_glibc = next.is_glibc;
        anchor.gate_offset = (int64_t)((uintptr_t)&self.gate - cpu_thread_pointer());
        anchor.stacks[0] = cold_extent(&cold_stack);
        anchor.stacks[1] = cold_extent(&snapshot_stack);
        anchor.layout = SCAN_LAYOUT;
    }
    anchor.adopts_orphans = false;
    profiler.heap.ledger.view.header->scan_anchor = (uintptr_t)&anchor;
}

static bool keep_line(void *text, const char *lines, size_t length) {
    text_bytes(text, lines, length);
    return !((struct text *)text)->cut;
}

/* The line waits until the other threads run again, since one may hold a lock that writing needs.
 */
static void scan_self(void *stack) {
    const struct ledger_view *view = &profiler.heap.ledger.view;
    struct region memory = REGION(LIST_BYTES_MAX);
    struct text line = {.region = &memory};
    struct picture picture = {0};
    struct standstill *standstill = NULL;
    struct thread_state own = {.stack = (uintptr_t)stack, .thread_pointer = cpu_thread_pointer()};
    const char *trouble = scan_expected_bytes(view) > memory_room("/proc/self")
                              ? scan_lacks_memory
                              : standstill_begin(&standstill);
    trouble = trouble ?: picture_open(&picture, 0, view);
    trouble = trouble ?: picture_add_thread(&picture, 0, &own);
    trouble = trouble ?: standstill_add_threads(standstill, &picture);
    trouble = trouble ?: picture_take(&picture, view);
    list_each (area, &picture.areas)
        if (area->start == (uintptr_t)standstill) area->source = AREA_UNREAD;
    trouble = trouble
                  ?: scan_picture(&picture, view, (struct scan_occasion){view->header->next_seq, 0},
                                  (struct line_sink){keep_line, &line});
    picture_close(&picture);
    standstill_end(standstill);
    if (trouble)
        profiler_limit(LIMIT_SCAN_FAILED, "the scan at exit", trouble);
    else
        snapshots_add_lines(line.start, line.length);
    region_close(&memory);
}

/* Once main has returned, the frames of exit lie where main's were, and have its stale words. */
static bool main_has_returned(const struct wrapper_frame *frame) {
    struct worker *worker = worker_enter(frame);
    if (!worker) return false;
    struct walker *walker = &worker->walker;
    const struct ledger_view *view = &profiler.heap.ledger.view;
    walker_gather(walker, frame);
    unsigned others = 0;
    for (unsigned i = 0; i + 1 < walker->depth; i++)
        others += !view->modules[view->calls[walker->calls[i]].module].runtime;
    bool returned = walker->whole && !walker->interrupted && walker->depth > 2 && !others &&
                    OS_CALL(SYS_gettid) == OS_CALL(SYS_getpid);
    worker_leave(worker);
    return returned;
}

static __attribute__((noinline)) void scan_above(void) {
    void *stack = cpu_callers_stack();
    cold_run(&snapshot_stack, scan_self,
             main_has_returned(WRAPPER_FRAME()) ? __libc_stack_end : stack);
}

__attribute__((noinline)) void leaks_scan_at_exit(void) {
    __builtin_unwind_init(); /* the program's registers go on the stack */
    if (os_confinement() == CONFINED_NOT)
        scan_above();
    else
        profiler_limit(LIMIT_SCAN_FAILED, "the scan at exit",
                       "the program's seccomp filter may forbid it");
    atomic_signal_fence(memory_order_seq_cst);
}
