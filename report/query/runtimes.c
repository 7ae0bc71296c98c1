#include "report/query/runtimes.h"

#include "report/model/timing.h"

#include <fnmatch.h>

enum { PHP_CHUNK_BYTES = 2 << 20 };

/* A runtime is known by the module or the function that maps its memory. */
static const struct runtime runtimes[] = {
    {"?(lib)php*", "zend_mm_*", "PHP's own manager", "run with USE_ZEND_ALLOC=0 to count it",
     false},
    {"libjvm", "", "the JVM",
     "see inside with `jcmd PID GC.class_histogram`, or -XX:NativeMemoryTracking=summary", true},
    {"", "?(x)_cgo_mmap", "Go's runtime", "see inside with Go's heap profile (runtime/pprof)",
     false},
    {"@(node|nodejs|libnode|libv8*)", "v8::*", "V8",
     "see inside with node's --heap-prof or --heapsnapshot-signal", true},
    {"?(lib)ruby*", "", "Ruby's object heap", "see inside with ObjectSpace.dump_all", true},
    {"libcoreclr", "", ".NET's collector", "see inside with dotnet-gcdump", true},
    {"beam*", "", "Erlang's allocators", "run with +Mea min to count it", false},
};
static const struct runtime *const php = &runtimes[0];

const struct runtime *runtime_of(struct profile *profile, const struct cell *cell) {
    /* What a child inherited has only its tag, which is its module unless a rule gave another. */
    const char *module = trace_tag_name(&profile->trace, cell->tag), *function = "?";
    if (cell->node) profile_need_stacks(profile);
    const struct stacks *stacks = &profile->stacks;
    if (cell->node && cell->node < stacks->nodes.count) {
        uint32_t call = stacks->nodes.rows[cell->node].call;
        module = stacks->modules.rows[stacks->calls.rows[call].module].name ?: module;
        function = symbols_function(profile->symbols, call)->function;
    }
    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++)
        if ((*module && fnmatch(runtimes[i].modules, module, FNM_EXTMATCH) == 0) ||
            (*function && fnmatch(runtimes[i].functions, function, FNM_EXTMATCH) == 0))
            return &runtimes[i];
    return NULL;
}

static bool is_module_of(const struct runtime *runtime, const char *module) {
    return module && *module && fnmatch(runtime->modules, module, FNM_EXTMATCH) == 0;
}

static bool is_loaded(const struct runtime *runtime, const struct trace *trace) {
    array_each (module, &trace->modules)
        if (is_module_of(runtime, module->name)) return true;
    return is_module_of(runtime, trace->header.program);
}

/* The manager maps its first chunk as PHP starts, and keeps it. To align one it may map a page less
 * than two, whereas a fiber's stack is a page more than one. */
static bool is_php_chunk(struct profile *profile, const struct cell *cell) {
    int64_t bytes = most_mapped(cell), odd = bytes % PHP_CHUNK_BYTES;
    if (cell->mapping_kind != MAPPING_ANONYMOUS || bytes < PHP_CHUNK_BYTES) return false;
    /* What a child inherited is summed by tag, and a rule may have given it any. */
    if (!cell->node) {
        const char *tag = trace_tag_name(&profile->trace, cell->tag);
        return is_module_of(php, tag) || !trace_has_module(&profile->trace, tag);
    }
    return (!odd || odd == PHP_CHUNK_BYTES - profile->trace.header.page_bytes) &&
           runtime_of(profile, cell) == php;
}

static bool has_php_manager(const struct moment *moment) {
    if (!is_loaded(php, &moment->profile->trace)) return false;
    array_each (cell, &moment->snapshot->mapped)
        if (is_php_chunk(moment->profile, cell)) return true;
    return false;
}

/* CPython's, before and since 3.10; and the unit in which its mimalloc maps. */
enum { OLD_ARENA_BYTES = 256 << 10, ARENA_BYTES = 1 << 20, SEGMENT_BYTES = 32 << 20 };

/* Distributions strip the function's name, so arenas are known by their maker and size. What a
 * child inherited has only its tag. */
static bool is_python_arena(struct profile *profile, const struct cell *cell) {
    const struct counts *counts = &cell->counts;
    if (cell->mapping_kind != MAPPING_ANONYMOUS) return false;
    if (!cell->node) {
        const char *tag = trace_tag_name(&profile->trace, cell->tag);
        array_each (module, &profile->trace.modules)
            if (module->is_python && module->name == tag)
                return counts->at_peak_bytes >= ARENA_BYTES;
        return false;
    }
    int64_t size = counts->allocs ? counts->alloc_bytes / counts->allocs : 0;
    if (size != ARENA_BYTES && size != OLD_ARENA_BYTES && (!size || size % SEGMENT_BYTES))
        return false;
    profile_need_stacks(profile);
    const struct stacks *stacks = &profile->stacks;
    if (cell->node >= stacks->nodes.count) return false;
    uint32_t call = stacks->nodes.rows[cell->node].call;
    const struct module *module = &stacks->modules.rows[stacks->calls.rows[call].module];
    if (module->is_python) return true;
    const char *function = symbols_function(profile->symbols, call)->function;
    return starts_with(function, "_PyObject_Arena") || starts_with(function, "_PyMem_Arena") ||
           (module->interprets && size == ARENA_BYTES);
}

struct counts python_arenas_of(const struct moment *moment, bool with_inherited) {
    struct counts arenas = {0};
    array_each (cell, &moment->snapshot->mapped) {
        if ((!cell->thread && !with_inherited) || !is_python_arena(moment->profile, cell)) continue;
        arenas.live_bytes = sane_figure(arenas.live_bytes + cell->counts.live_bytes);
        arenas.at_peak_bytes = sane_figure(arenas.at_peak_bytes + cell->counts.at_peak_bytes);
    }
    if (arenas.at_peak_bytes < arenas.live_bytes) arenas.at_peak_bytes = arenas.live_bytes;
    return arenas;
}

struct counts python_arenas_at(const struct moment *moment) {
    return python_arenas_of(moment, true);
}

static void add_uncollected(struct limits *limits, const struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    for (const struct runtime *at = runtimes; at < runtimes + COUNT_OF(runtimes); at++) {
        if (!at->collects || !is_loaded(at, trace)) continue;
        struct timing timing = timing_at(trace, moment->snapshot);
        if (timing.requests.names.count)
            limits_add(limits, LIMIT_UNCOLLECTED,
                       "what a name of requests holds leaves out objects in %s, and includes the "
                       "buffers of garbage that is not collected yet",
                       at->manager);
        timing_free(&timing);
        return;
    }
}

void runtimes_add_limits(struct limits *limits, const struct moment *moment) {
    add_uncollected(limits, moment);
    if (python_arenas_at(moment).at_peak_bytes)
        limits_add(
            limits, LIMIT_PYTHON_ARENAS,
            "Python's small objects are in its own arenas, not in the heap's figures, and the line "
            "that needs a new arena may keep nothing; run with --python objects to count each one");
    if (has_php_manager(moment))
        limits_add(limits, LIMIT_PHP_MANAGER,
                   "what PHP's scripts and pages allocate is in %s, and is unseen; %s",
                   php->manager, php->remedy);
}
