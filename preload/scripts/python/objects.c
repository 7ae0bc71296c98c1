#include "preload/scripts/python/objects.h"

#include "preload/heap/quick.h"
#include "preload/loader/dynamic.h"
#include "preload/scripts/scripts.h"
#include "preload/state/anchor.h"
#include "preload/state/cold.h"

/* PyMemAllocatorEx */
struct allocator {
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *old, size_t size);
    void (*free)(void *context, void *block);
};

/* The third domain, the raw one, is malloc itself. */
enum { DOMAIN_MEM = 1, DOMAIN_OBJ = 2, WRAPPED_MAX = 64 };

static LASTING struct {
    void (*get)(int domain, struct allocator *allocator);
    void (*set)(int domain, struct allocator *allocator);
    int (*is_initialized)(void);
    /* Each is the context of one set of wrappers, which another hook may go on calling. */
    struct allocator wrapped[WRAPPED_MAX];
    unsigned count;
    /* Stands for the context NULL. Python's own allocators have that one, so wrappers that keep it
     * can come and go while another thread is between reading the context and reading the function.
     */
    struct allocator plain;
} python;

static bool wanted;

/* It must be no tail call of anything, which would give up the frame. */
ALWAYS_INLINE void count_object(struct worker *worker, const struct wrapper_frame *frame,
                                void *block, size_t size) {
    if (UNLIKELY(!worker || !block || worker->detours & ~(unsigned)DETOUR_TALLY)) {
        count_and_leave(worker, frame, block, size);
        return;
    }
    uint32_t cell = scripts_object_cell(worker, frame, size);
    if (worker->detours) tally_add(worker->tally, cell, size, 1);
    heap_count_allocation(&profiler.heap, &worker->account, cell, (uintptr_t)block, size);
    worker_leave(worker);
}

/* The body of a wrapper whose real `call` gives a new block of `size` bytes. */
#define RETURN_OBJECT(call, size)                                \
    do {                                                         \
        if (gate_is_open() && sampled_passes_allocation(size)) { \
            uintptr_t gate = self.gate;                          \
            gate_restore((uintptr_t)WRAPPER_FRAME());            \
            void *passed = (call);                               \
            gate_restore(gate);                                  \
            return passed;                                       \
        }                                                        \
        struct worker *worker = worker_enter(WRAPPER_FRAME());   \
        void *counted = (call);                                  \
        count_object(worker, WRAPPER_FRAME(), counted, size);    \
        return counted;                                          \
    } while (0)

static void *object_malloc(void *context, size_t size) {
    const struct allocator *real = context ?: &python.plain;
    RETURN_OBJECT(real->malloc(real->context, size), size);
}

/* Python has checked that the product fits. */
static void *object_calloc(void *context, size_t count, size_t size) {
    const struct allocator *real = context ?: &python.plain;
    RETURN_OBJECT(real->calloc(real->context, count, size), count * size);
}

static void *object_realloc(void *context, void *old, size_t size) {
    const struct allocator *real = context ?: &python.plain;
    if (!old || sampled_passes_free(old))
        RETURN_OBJECT(real->realloc(real->context, old, size), size);
    struct worker *worker = worker_enter(WRAPPER_FRAME());
    if (UNLIKELY(!worker)) return real->realloc(real->context, old, size);
    struct block taken = count_take(old);
    void *block = real->realloc(real->context, old, size);
    count_resized(worker, old, taken, block != NULL);
    count_object(worker, WRAPPER_FRAME(), block, size);
    return block;
}

static __attribute__((noinline)) void general_free(const struct allocator *real, void *block) {
    COUNT_FREE(real->free(real->context, block), block);
}

static void object_free(void *context, void *block) {
    const struct allocator *real = context ?: &python.plain;
    if (block && !profiler.heap.sample_bytes)
        RETURN_IF_FREED_QUICKLY(real->free(real->context, block), block);
    general_free(real, block);
}

static void set_wrappers(int domain, struct allocator *context) {
    python.set(domain, &(struct allocator){context, object_malloc, object_calloc, object_realloc,
                                           object_free});
}

static bool is_same(const struct allocator *left, const struct allocator *right) {
    return memcmp(left, right, sizeof *left) == 0;
}

static void wrap_domains(void *unused __attribute__((unused))) {
    for (int domain = DOMAIN_MEM; domain <= DOMAIN_OBJ; domain++) {
        struct allocator current;
        python.get(domain, &current);
        if (current.malloc == object_malloc) continue;
        unsigned known = 0;
        while (known < python.count && !is_same(&python.wrapped[known], &current)) known++;
        if (known == WRAPPED_MAX) {
            profiler_limit(LIMIT_UNCOUNTED, NULL,
                           "Python's allocator was replaced too often to count its objects");
            return;
        }
        if (known == python.count) python.wrapped[python.count++] = current;
        set_wrappers(domain, &python.wrapped[known]);
    }
}

static void wrap_while_running(void) {
    for (int domain = DOMAIN_MEM; domain <= DOMAIN_OBJ; domain++) {
        struct allocator current;
        python.get(domain, &current);
        if (current.malloc == object_malloc) continue;
        if (!python.plain.malloc && !current.context) python.plain = current;
        if (is_same(&current, &python.plain))
            set_wrappers(domain, NULL);
        else
            profiler_limit(LIMIT_INTERPRETER_UNKNOWN, "Python",
                           "its allocator has other hooks, so an attach can't count its objects");
    }
}

void python_objects_open(const struct link_map *module) {
    python.get = dynamic_address(module, "PyMem_GetAllocator");
    python.set = dynamic_address(module, "PyMem_SetAllocator");
    python.is_initialized = dynamic_address(module, "Py_IsInitialized");
    wanted = python.get && python.set && python.is_initialized;
    if (!wanted) {
        profiler_limit(LIMIT_INTERPRETER_UNKNOWN, "Python",
                       "it doesn't export its API, so its objects are not counted");
        return;
    }
    anchor.counts_python_objects = true;
    /* Two of its smallest blocks fit in 32 bytes. */
    profiler.heap.blocks.coarse_from = COARSE_FROM_PACKED;
    if (python.is_initialized())
        wrap_while_running();
    else
        wrap_domains(NULL);
}

void python_objects_refresh(void) {
    if (wanted && !python.is_initialized()) cold_run(&cold_stack, wrap_domains, NULL);
}

void python_objects_close(void) {
    for (int domain = DOMAIN_MEM; wanted && domain <= DOMAIN_OBJ; domain++) {
        struct allocator current;
        python.get(domain, &current);
        if (current.malloc == object_malloc && !current.context) python.set(domain, &python.plain);
    }
}
