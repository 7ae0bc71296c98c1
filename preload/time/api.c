/* The library's side of the timing half of heaptag.h. */
#define HEAPTAG_LIBRARY
#include "preload/heaptag.h"

#include "preload/time/scopes.h"
#include "preload/time/timekeeper.h"
#include "tagger/trace/records.h"

_Static_assert((int)HEAPTAG_ENDPOINT == ENTRY_ENDPOINT && (int)HEAPTAG_SPAN == ENTRY_SPAN &&
                   (int)HEAPTAG_TIMER == ENTRY_TIMER && (int)HEAPTAG_HOSTCALL == ENTRY_HOSTCALL &&
                   (int)HEAPTAG_PHASE == ENTRY_PHASE,
               "the header's kinds are the tagger's");

static uint16_t intern(enum entry_kind kind, const char *name, uint16_t scope) {
    if (strnlen(name, NAME_MAX_BYTES + 1) > NAME_MAX_BYTES)
        profiler_limit("name_cut", NULL, "names are cut to 255 bytes");
    return entries_intern(&timekeeping.entries, kind, name, CLASS_NONE, scope);
}

/* A name's address is only a hint, since a buffer may be used again for another. */
ALWAYS_INLINE uint16_t entry_named(struct timekeeper *own, enum entry_kind kind, const char *name) {
    if (!name || !*name) name = "(unnamed)";
    uint16_t *known = &own->names[hash_word((uintptr_t)name + kind) >> 58];
    if (LIKELY(*known)) {
        const struct entry_record *entry = entries_at(&timekeeping.entries, *known);
        if (LIKELY(LOAD_RELAXED(entry->kind) == kind && strcmp(entry->name, name) == 0))
            return *known;
    }
    *known = intern(kind, name, 0);
    return *known;
}

/* A function can't be inside itself at one address: an exception ended the earlier call. */
static void drop_earlier_call(struct keeper *keeper, uint16_t entry, uintptr_t frame) {
    for (struct open_scope *scope = keeper->top; scope > keeper->scopes && scope->address <= frame;
         scope--) {
        if (scope->route.entry != entry || scope->address != frame) continue;
        while (keeper->top >= scope) keeper_abandon(keeper);
        return;
    }
}

heaptag_scope heaptag_enter_at(int kind, const char *name, const void *frame) {
    uintptr_t stack = (uintptr_t)__builtin_dwarf_cfa() - 1;
    bool may_throw = kind & HEAPTAG_MAY_THROW_;
    kind &= ~HEAPTAG_MAY_THROW_;
    if (kind < HEAPTAG_ENDPOINT || kind > HEAPTAG_PHASE) return 0;
    struct timekeeper *own = timekeeper_take(stack, true);
    if (!own) return 0;
    uint16_t entry = entry_named(own, (enum entry_kind)kind, name);
    if (UNLIKELY(own->keeper.top->floor <= stack)) timekeeper_drop_dead(own, stack);
    if (may_throw) drop_earlier_call(&own->keeper, entry, (uintptr_t)frame);
    scope_token token =
        entry ? timekeeper_enter(own, entry, CLASS_NONE, (uintptr_t)frame, false) : 0;
    timekeeper_give_back(own);
    return token;
}

heaptag_scope heaptag_enter(int kind, const char *name) {
    return heaptag_enter_at(kind, name, (const void *)UINTPTR_MAX);
}

void heaptag_leave(heaptag_scope scope) {
    scopes_leave(scope, NULL);
}

void heaptag_checkpoint(const char *scope, const char *label) {
    struct timekeeper *own = TIMEKEEPER_TAKE(true);
    if (!own) return;
    uint16_t entry =
        intern(ENTRY_CHECKPOINT, label ? label : "", intern(ENTRY_LABEL, scope ? scope : "", 0));
    if (entry) keeper_checkpoint(&own->keeper, entry, timekeeper_now(own));
    timekeeper_give_back(own);
}

void heaptag_frame(void) {
    frames_end();
}

heaptag_request heaptag_request_begin(const char *name) {
    struct timekeeper *own = TIMEKEEPER_TAKE(true);
    if (!own) return 0;
    uint16_t label = name && *name ? entry_named(own, ENTRY_LABEL, name) : 0;
    timekeeper_give_back(own);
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
    struct timekeeper *own = perf ? TIMEKEEPER_TAKE(false) : NULL;
    if (!own) return 0;
    const struct timed_record *record = request_so_far(&own->keeper, timekeeper_now(own));
    size_t known = record ? smaller(size, sizeof *perf) : 0;
    if (record) {
        struct heaptag_perf figures = figures_of(record);
        memcpy(memset(perf, 0, size), &figures, known);
    }
    timekeeper_give_back(own);
    return known;
}

size_t heaptag_request_perf_json(char *buffer, size_t size) {
    if (!buffer || !size) return 0;
    struct lines lines = {.text = text_in(buffer, size)};
    struct timekeeper *own = TIMEKEEPER_TAKE(false);
    if (!own) return 0;
    const struct timed_record *record = request_so_far(&own->keeper, timekeeper_now(own));
    if (record) {
        put_begin_object(&lines, NULL);
        records_write_keys(&lines, &profiler.heap.ledger.view, record);
        put_end_object(&lines);
    }
    timekeeper_give_back(own);
    size_t length = lines.text.cut ? 0 : lines.text.length;
    buffer[length] = '\0';
    return length;
}
