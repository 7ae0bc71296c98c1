/* What limits the figures of time. docs/timing.md lists the codes. */
#include <string.h>

#include "report/render/text.h"
#include "report/time/clients.h"
#include "report/time/timing.h"

static bool ran_frames(const struct timing *timing, int64_t thread) {
    const json_t *ids = json_object_get(json_object_get(timing->line, "frames"), "threads");
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (json_integer_value(json_array_get(ids, i)) == thread) return true;
    return false;
}

static bool others_allocated(const struct timing *timing) {
    size_t allocating = 0;
    array_each (thread, &timing->snapshot->threads) {
        if (!thread->counts.allocs) continue;
        if (allocating++ || !ran_frames(timing, thread->id)) return true;
    }
    return false;
}

static bool names_module(const struct trace *trace, const char *tag) {
    array_each (module, &trace->modules)
        if (module->name == tag) return true;
    return false;
}

static bool has_tags(const struct trace *trace, const struct snapshot *snapshot) {
    array_each (tag, &snapshot->tags)
        if (tag->counts.allocs && tag->name[0] != '(' && !names_module(trace, tag->name))
            return true;
    return false;
}

static void add_heap_limits(const struct timing *timing, const struct trace *trace,
                            struct limits *limits) {
    if (!timing->snapshot->heap.allocs)
        limits_add(limits, "heap_not_counted",
                   "no allocation was counted: the program made none, or has an allocator of its "
                   "own, so records show no bytes");
    else if (!has_tags(trace, timing->snapshot))
        limits_add(limits, "heap_not_tagged",
                   "no span, push or rule tagged an allocation, so the heap goes by module");
    if (timing->frames.whole.count && others_allocated(timing))
        limits_add(limits, "other_threads",
                   "other threads allocated too; a frame counts only its own thread's "
                   "allocations, though its live bytes are the process's");
}

static void add_dropped(struct limits *limits, const struct record_summary *summary,
                        const char *noun) {
    if (summary->dropped)
        limits_add(limits, "records_dropped",
                   "%s dropped from the ring; the summary covers them, and --stream 1 keeps them",
                   format_counted(summary->dropped, noun));
}

void timing_limits(const struct timing *timing, const struct trace *trace, struct limits *limits) {
    if (!timing_has_scopes(timing))
        limits_add(limits, "nothing_measured",
                   "no frame, request or scope was measured: the program did not call heaptag.h, "
                   "and no timing rule fired");
    if (!timing->line) return;
    const char *unit = strcmp(timing->cost, "cpu") == 0            ? "; scopes are in CPU time"
                       : strcmp(timing->cost, "instructions") == 0 ? "; scopes are in instructions"
                                                                   : "";
    int64_t hook_ns = amount_at(timing->line, "hook_ns");
    limits_add(limits, "machine_times", "times are this machine's%s%s",
               hook_ns ? name_printf(", with about %s ns added to each scope and hostcall",
                                     format_count(hook_ns, false))
                       : "",
               unit);
    array_each (entry, &timing->entries) {
        if (!entry->abandoned || !entry_is_chosen(entry)) continue;
        limits_add(limits, "scopes_abandoned",
                   "some scopes, such as %s, were never left (longjmp, an exception or a thread's "
                   "end); they are counted as `abandoned`, and not timed",
                   entry->name);
        break;
    }
    clients_limits(timing, limits);
    add_dropped(limits, &timing->frames, "frame");
    add_dropped(limits, &timing->requests, "request");
    if (timing->frames.whole.count || timing->requests.whole.count)
        add_heap_limits(timing, trace, limits);
}
