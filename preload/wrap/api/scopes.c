/* The library's side of the timing half of heaptag.h. */
#define HEAPTAG_LIBRARY
#include "preload/heaptag.h"

#include "preload/time/quick.h"
#include "preload/time/scopes.h"
#include "tagger/trace/records.h"

_Static_assert((int)HEAPTAG_ENDPOINT == ENTRY_ENDPOINT && (int)HEAPTAG_SPAN == ENTRY_SPAN &&
                   (int)HEAPTAG_TIMER == ENTRY_TIMER && (int)HEAPTAG_HOSTCALL == ENTRY_HOSTCALL &&
                   (int)HEAPTAG_PHASE == ENTRY_PHASE,
               "the header's kinds are the tagger's");

static uint16_t intern(enum entry_kind kind, const char *name, uint16_t scope) {
    if (strnlen(name, NAME_MAX_BYTES + 1) > NAME_MAX_BYTES)
        profiler_limit(LIMIT_NAME_CUT, NULL, "names are cut to 255 bytes");
    return entries_intern(&timed_process.entries, kind, name, CLASS_NONE, scope);
}

ALWAYS_INLINE struct known_name *name_at(struct timed_thread *own, int kind, const char *name) {
    return &own->names[hash_half((uint32_t)(uintptr_t)name + (uint32_t)kind) >> 26];
}

/* The entry that this name had when it last came from the same address; or 0. */
ALWAYS_INLINE uint16_t entry_remembered(struct timed_thread *own, int kind, const char *name) {
    const struct known_name *known = name_at(own, kind, name);
    if (UNLIKELY(known->address != name || known->kind != kind || !name)) return 0;
    const char *stored = entries_at(&timed_process.entries, known->entry)->name;
    return LIKELY(cpu_same_text(name, stored, known->length)) ? known->entry : 0;
}

static uint16_t entry_named(struct timed_thread *own, enum entry_kind kind, const char *name) {
    if (!name || !*name) name = "(unnamed)";
    struct known_name *known = name_at(own, (int)kind, name);
    if (known->entry && known->kind == kind &&
        strcmp(entries_at(&timed_process.entries, known->entry)->name, name) == 0)
        return known->entry;
    uint16_t entry = intern(kind, name, 0);
    if (!entry) return 0;
    size_t length = strlen(entries_at(&timed_process.entries, entry)->name);
    *known = (struct known_name){cpu_may_compare(name, length) ? name : NULL, entry, (uint8_t)kind,
                                 (uint8_t)length};
    return entry;
}

/* A function can't be inside itself at one address: an exception ended such a call. */
ALWAYS_INLINE const struct open_scope *earlier_call(const struct stopwatch *stopwatch,
                                                    uint16_t entry, uintptr_t frame) {
    for (const struct open_scope *scope = stopwatch->top;
         scope > stopwatch->scopes && scope->address <= frame; scope--)
        if (scope->route.entry == entry && scope->address == frame) return scope;
    return NULL;
}

__attribute__((noinline)) static heaptag_scope enter_slowly(int flagged_kind, const char *name,
                                                            uintptr_t frame, uintptr_t stack) {
    int kind = flagged_kind & ~HEAPTAG_MAY_THROW_;
    if (kind < HEAPTAG_ENDPOINT || kind > HEAPTAG_PHASE) return 0;
    struct timed_thread *own = timed_thread_take(stack, true);
    if (!own) return 0;
    struct stopwatch *stopwatch = &own->stopwatch;
    uint16_t entry = entry_named(own, (enum entry_kind)kind, name);
    if (stopwatch->top->floor <= stack) timed_thread_drop_dead(own, stack);
    const struct open_scope *ended =
        kind != flagged_kind ? earlier_call(stopwatch, entry, frame) : NULL;
    while (ended && stopwatch->top >= ended) stopwatch_abandon(stopwatch);
    scope_token token =
        entry ? timed_thread_enter(own, entry, (struct scope_place){frame, false}) : 0;
    timed_thread_give_back(own);
    return token;
}

heaptag_scope heaptag_enter_at(int kind, const char *name, const void *frame) {
    uintptr_t stack = (uintptr_t)__builtin_dwarf_cfa() - 1;
    struct scope_place place = {(uintptr_t)frame, false};
    struct timed_thread *own = timed_thread_take_quickly(stack);
    if (LIKELY(own)) {
        uint16_t entry = entry_remembered(own, kind & ~HEAPTAG_MAY_THROW_, name);
        scope_token token = 0;
        if (LIKELY(entry) && !(UNLIKELY(kind & HEAPTAG_MAY_THROW_) &&
                               earlier_call(&own->stopwatch, entry, place.address)))
            token = timed_thread_enter_quickly(own, entry, false, stack, place);
        timed_thread_give_back(own);
        if (LIKELY(token)) return token;
    }
    return enter_slowly(kind, name, place.address, stack);
}

heaptag_scope heaptag_enter(int kind, const char *name) {
    return heaptag_enter_at(kind, name, (const void *)UINTPTR_MAX);
}

void heaptag_leave(heaptag_scope scope) {
    scopes_leave(scope, NULL);
}

void heaptag_checkpoint(const char *scope, const char *label) {
    struct timed_thread *own = TIMED_THREAD_TAKE(true);
    if (!own) return;
    uint16_t entry =
        intern(ENTRY_CHECKPOINT, label ? label : "", intern(ENTRY_LABEL, scope ? scope : "", 0));
    if (entry) stopwatch_checkpoint(&own->stopwatch, entry, timed_thread_now(own));
    timed_thread_give_back(own);
}

void heaptag_frame(void) {
    frames_end();
}

heaptag_request heaptag_request_begin(const char *name) {
    struct timed_thread *own = TIMED_THREAD_TAKE(true);
    if (!own) return 0;
    uint16_t label = name && *name ? entry_named(own, ENTRY_LABEL, name) : 0;
    timed_thread_give_back(own);
    return requests_begin(label, 0, 0);
}

void heaptag_request_suspend(heaptag_request request) {
    requests_suspend(request);
}

void heaptag_request_resume(heaptag_request request) {
    requests_resume(request);
}

void heaptag_request_end(heaptag_request request) {
    requests_end(request);
}

static struct heaptag_perf figures_of(const struct timed_record *record) {
    struct heaptag_perf perf = {
        .number = record->number,
        .wall_ns = record->wall_ns,
        .elapsed_ns = record->elapsed_ns,
        .cpu_ns = record->cpu_ns,
        .execution_cpu_ns = elapsed(record->phases_cpu_ns, record->cpu_ns),
        .wait_ns = record->classes[CLASS_WAIT].wall_ns,
        .allocs = record->allocs,
        .alloc_bytes = record->alloc_bytes,
        .freed_bytes = record->alloc_bytes - (uint64_t)record->net_bytes,
        .net_bytes = record->net_bytes,
    };
    for (unsigned class = 0; class < CLASS_COUNT; class ++) {
        if (class == CLASS_WAIT) continue;
        perf.hostcalls += record->classes[class].count;
        perf.hostcall_ns += record->classes[class].wall_ns;
        perf.hostcall_cpu_ns += record->classes[class].cpu_ns;
    }
    return perf;
}

size_t heaptag_request_perf(struct heaptag_perf *perf, size_t size) {
    struct timed_thread *own = perf ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return 0;
    const struct timed_record *record =
        stopwatch_request_so_far(&own->stopwatch, timed_thread_now(own));
    size_t known = record ? smaller(size, sizeof *perf) : 0;
    if (record) {
        struct heaptag_perf figures = figures_of(record);
        memcpy(memset(perf, 0, size), &figures, known);
    }
    timed_thread_give_back(own);
    return known;
}

size_t heaptag_request_perf_json(char *buffer, size_t size) {
    if (!buffer || !size) return 0;
    struct lines lines = {.text = text_in(buffer, size)};
    struct timed_thread *own = TIMED_THREAD_TAKE(false);
    if (!own) return 0;
    const struct timed_record *record =
        stopwatch_request_so_far(&own->stopwatch, timed_thread_now(own));
    if (record) {
        put_begin_object(&lines, NULL);
        records_write_keys(&lines, &profiler.heap.ledger.view, record, NULL);
        put_end_object(&lines);
    }
    timed_thread_give_back(own);
    size_t length = lines.text.cut ? 0 : lines.text.length;
    buffer[length] = '\0';
    return length;
}
