/* The library's side of heaptag.h. */
#define HEAPTAG_LIBRARY
#include "preload/heaptag.h"

#include "preload/state/profiler.h"
#include "preload/time/timed_thread.h"

static void apply_innermost_tag(void) {
    unsigned depth = self.tag_depth;
    if (depth > TAG_DEPTH_MAX)
        self.context.pushed_tag = TAG_OVERFLOW;
    else
        self.context.pushed_tag = depth ? self.tags[depth - 1] : TAG_NONE;
}

void heaptag_push(const char *tag) {
    if (!profiler_ready()) return;
    struct ledger *ledger = &profiler.heap.ledger;
    if (self.tag_depth < TAG_DEPTH_MAX)
        self.tags[self.tag_depth] = tag && *tag ? ledger_tag(ledger, tag) : self.context.pushed_tag;
    else
        ledger_limit(ledger, LIMIT_TAGS_DEEP, NULL,
                     "tags nest 64 deep; deeper ones are counted as (overflow)");
    self.tag_depth++;
    apply_innermost_tag();
}

void heaptag_pop(void) {
    if (self.tag_depth) self.tag_depth--;
    apply_innermost_tag();
}

void heaptag_snapshot(const char *label) {
    if (profiler_ready()) timed_thread_take_snapshot("api", label, true);
}
