/* heaptag's optional API, for C and C++. There is nothing to link. Without the preload, or on a
 * system that heaptag doesn't run on, every call does nothing. Names are copied. */
#ifndef HEAPTAG_H
#define HEAPTAG_H

#include <stddef.h>
#include <stdint.h>

#if defined(__linux__) && defined(__x86_64__) && defined(__GNUC__)
/* Reads the library's function, or null, from the offset table. A plain weak declaration would be
 * settled as null at link time in a program that is not position-independent. */
#define HEAPTAG_FIND_(pointer, name)                                                    \
    __asm__(".weak " #name "\n\tmov{q " #name "@GOTPCREL(%%rip), %0| %0, [rip + " #name \
            "@GOTPCREL]}"                                                               \
            : "=r"(pointer))
#define HEAPTAG_LOCAL_(name) __asm__(#name "_inline")
#define HEAPTAG_FRAME_ __builtin_frame_address(0)
#define HEAPTAG_IN_CALLER_ __attribute__((always_inline))
#else
#define HEAPTAG_FIND_(pointer, name) ((pointer) = 0)
#define HEAPTAG_LOCAL_(name)
#define HEAPTAG_FRAME_ 0
#define HEAPTAG_IN_CALLER_
#endif

#ifdef HEAPTAG_LIBRARY
#define HEAPTAG_FUNCTION_(name, parameters, arguments) \
    __attribute__((visibility("default"))) void name parameters;
#define HEAPTAG_QUERY_(type, name, parameters, arguments) \
    __attribute__((visibility("default"))) type name parameters;
#else
#define HEAPTAG_FUNCTION_(name, parameters, arguments)           \
    static __inline__ void name parameters HEAPTAG_LOCAL_(name); \
    static __inline__ void name parameters {                     \
        void(*heaptag_target) parameters;                        \
        HEAPTAG_FIND_(heaptag_target, name);                     \
        if (heaptag_target) heaptag_target arguments;            \
    }
#define HEAPTAG_QUERY_(type, name, parameters, arguments)        \
    static __inline__ type name parameters HEAPTAG_LOCAL_(name); \
    static __inline__ type name parameters {                     \
        type(*heaptag_target) parameters;                        \
        HEAPTAG_FIND_(heaptag_target, name);                     \
        return heaptag_target ? heaptag_target arguments : 0;    \
    }
#endif

/* Counts this thread's allocations under `tag` until the matching pop. Tags nest, and the innermost
 * wins. A pop with no push does nothing. */
HEAPTAG_FUNCTION_(heaptag_push, (const char *tag), (tag))
HEAPTAG_FUNCTION_(heaptag_pop, (void), ())

/* Appends a snapshot, and its diff from the one before, to the trace. `label` may be null. */
HEAPTAG_FUNCTION_(heaptag_snapshot, (const char *label), (label))

enum {
    HEAPTAG_ENDPOINT = 1,
    HEAPTAG_SPAN,
    HEAPTAG_TIMER,
    HEAPTAG_HOSTCALL,
    HEAPTAG_PHASE,
    HEAPTAG_MAY_THROW_ = 0x100
};

/* Both are 0 without the preload, and 0 is harmless wherever one is taken. */
typedef uint64_t heaptag_scope;
typedef uint64_t heaptag_request;

HEAPTAG_QUERY_(heaptag_scope, heaptag_enter_at, (int kind, const char *name, const void *frame),
               (kind, name, frame))

/* Times this thread until the matching leave. Scopes nest, and leaving one drops any that are still
 * open inside it. */
#ifdef HEAPTAG_LIBRARY
HEAPTAG_QUERY_(heaptag_scope, heaptag_enter, (int kind, const char *name), (kind, name))
#else
HEAPTAG_IN_CALLER_ static __inline__ heaptag_scope heaptag_enter(int kind, const char *name) {
#ifdef __cpp_exceptions
    kind |= HEAPTAG_MAY_THROW_;
#endif
    return heaptag_enter_at(kind, name, HEAPTAG_FRAME_);
}
#endif
HEAPTAG_FUNCTION_(heaptag_leave, (heaptag_scope scope), (scope))

/* Records the cost since this thread's last checkpoint, or its start. */
HEAPTAG_FUNCTION_(heaptag_checkpoint, (const char *scope, const char *label), (scope, label))

/* Ends this thread's frame, and starts its next. */
HEAPTAG_FUNCTION_(heaptag_frame, (void), ())

/* A thread runs one request at a time: beginning or resuming one suspends the one before. Any
 * thread may resume or end a suspended request. `name` may be null. */
HEAPTAG_QUERY_(heaptag_request, heaptag_request_begin, (const char *name), (name))
HEAPTAG_FUNCTION_(heaptag_request_suspend, (heaptag_request request), (request))
HEAPTAG_FUNCTION_(heaptag_request_resume, (heaptag_request request), (request))
HEAPTAG_FUNCTION_(heaptag_request_end, (heaptag_request request), (request))

/* Later versions add fields only at the end. */
struct heaptag_perf {
    uint64_t number;
    uint64_t wall_ns, elapsed_ns; /* while it ran; and since it began */
    uint64_t cpu_ns, execution_cpu_ns;
    uint64_t hostcalls, hostcall_ns, hostcall_cpu_ns; /* without the waits */
    uint64_t wait_ns;
    uint64_t allocs, alloc_bytes, freed_bytes;
    int64_t net_bytes;
};

/* The running request's figures so far. `size` is sizeof *perf. Gives how many bytes of it the
 * library knows, the rest being zeroed; or 0, with nothing written, if no request is running. */
HEAPTAG_QUERY_(size_t, heaptag_request_perf, (struct heaptag_perf * perf, size_t size),
               (perf, size))

/* Its whole record so far, as terminated JSON. Gives the length; or 0 if no request is running or
 * the text doesn't fit. */
HEAPTAG_QUERY_(size_t, heaptag_request_perf_json, (char *buffer, size_t size), (buffer, size))

/* HEAPTAG_SCOPE(HEAPTAG_SPAN, "ai"); times the rest of the block. */
#define HEAPTAG_JOIN_(left, right) left##right
#define HEAPTAG_NAME_(line) HEAPTAG_JOIN_(heaptag_scope_, line)

#ifdef __cplusplus
class heaptag_guard {
  public:
    HEAPTAG_IN_CALLER_ heaptag_guard(int kind, const char *name)
        : scope_(heaptag_enter_at(kind, name, HEAPTAG_FRAME_)) {}
    ~heaptag_guard() {
        heaptag_leave(scope_);
    }

  private:
    heaptag_guard(const heaptag_guard &);
    heaptag_guard &operator=(const heaptag_guard &);
    heaptag_scope scope_;
};
#define HEAPTAG_SCOPE(kind, name) heaptag_guard HEAPTAG_NAME_(__LINE__)(kind, name)
#elif defined(__GNUC__)
static __inline__ void heaptag_cleanup_(const heaptag_scope *scope) {
    heaptag_leave(*scope);
}
#define HEAPTAG_SCOPE(kind, name)                                                         \
    __attribute__((cleanup(heaptag_cleanup_), unused)) const heaptag_scope HEAPTAG_NAME_( \
        __LINE__) = heaptag_enter(kind, name)
#else
#define HEAPTAG_SCOPE(kind, name) ((void)0)
#endif

#endif
