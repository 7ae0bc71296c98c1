#include "preload/unwind/check.h"

#include "preload/loader/dynamic.h"
#include "preload/state/profiler.h"
#include "preload/unwind/steps.h"

#include <dlfcn.h>

static int (*walk_plainly)(void **addresses, int most);
static _Atomic uint64_t checked;
static _Atomic uint64_t different;

void check_open(void) {
    /* In glibc a handle is the module's link_map. */
    const struct link_map *module = NEXT(dlopen)("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    if (module) walk_plainly = dynamic_address(module, "unw_backtrace");
}

/* libunwind gives return addresses, but for the instruction that a signal interrupted. */
static bool is_call(uint32_t call, uintptr_t address) {
    return steps_find(address - 1)->call == call || steps_find(address)->call == call;
}

/* The stack without the interpreted calls that are innermost in it. */
static uint32_t native_part(const struct ledger_view *view, uint32_t node) {
    while (node && view->calls[LOAD_RELAXED(view->nodes[node]) >> 32].name_text)
        node = (uint32_t)LOAD_RELAXED(view->nodes[node]);
    return node;
}

void check_stack(const struct wrapper_frame *frame, uint32_t cell) {
    enum { ADDRESSES_MAX = STACK_MAX_CALLS + 64 };
    if (!walk_plainly) return;
    int saved_errno = errno;
    void *addresses[ADDRESSES_MAX];
    int count = walk_plainly(addresses, ADDRESSES_MAX);
    int at = 0;
    while (at < count && (uintptr_t)addresses[at] != frame->return_address) at++;

    const struct ledger_view *view = &profiler.heap.ledger.view;
    uint32_t node = view->cells[cell].node;
    bool same = true;
    for (unsigned depth = 0; same && at < count && depth < STACK_MAX_CALLS; at++) {
        uintptr_t address = (uintptr_t)addresses[at];
        if (address < 2 || steps_find(address - 1)->call == CALL_OWN) continue;
        node = native_part(view, node);
        uint64_t record = node ? LOAD_RELAXED(view->nodes[node]) : 0;
        same = node && is_call((uint32_t)(record >> 32), address);
        node = (uint32_t)record;
        depth++;
    }
    checked++;
    if (!same || native_part(view, node)) different++;
    errno = saved_errno;
}

void check_report(struct occasion *occasion) {
    occasion->stacks_checked = checked;
    occasion->stacks_different = different;
}
