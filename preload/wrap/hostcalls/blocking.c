/* Locks and stdio. Most of their calls return at once, so a wrapper first looks at the lock or the
 * stream, and jumps to the real function unless it may block. It only reads, and always makes just
 * that one call: robust and priority-inheriting mutexes, fairness and cancellation stay libc's. A
 * lock that is taken between the look and the call is waited for unseen. */
#include "preload/hooks/hooks.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/libc.h"
#include "preload/time/chores.h"
#include "preload/time/timed_thread.h"
#include "preload/wrap/hostcalls/hostcalls.h"
#include "preload/wrap/hostcalls/types.h"
#include "tagger/time/places.h"

#include <string.h>

/* A line is taken to end within so many bytes. Looking for its end would need the stream's lock. */
enum { LINE_BYTES = 128 };

#define CLASS_LOCK_OR_WAIT CLASS_WAIT
#define PEEK(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

typedef unsigned long word;
typedef word libc_function(word, word, word, word, word);

struct blocking {
    libc_function *_Atomic next;
    struct libc_call call, in_record;
    uint8_t arguments; /* how many; a stream is always the last */
    bool is_old;       /* the symbol's first version, and not its default */
    char symbol[28];
};

/* The owner of a recursive mutex doesn't wait for it. */
ALWAYS_INLINE bool mutex_is_held(word address) {
    const pthread_mutex_t *mutex = (const pthread_mutex_t *)address;
    if (LIKELY(!PEEK(mutex->__data.__lock))) return false;
    enum { CEILING_BITS = 19, PRIORITY_PROTECT = 64 };
    if (mutex->__data.__kind & PRIORITY_PROTECT)
        return PEEK(mutex->__data.__lock) % (1 << CEILING_BITS);
    const struct timed_thread *own = gate_is_open() ? self.worker->timed_thread : NULL;
    return !own || (uint32_t)PEEK(mutex->__data.__owner) != own->stopwatch.tid;
}

/* glibc's word has a bit for the phase, then one for a writer, and above those the readers. */
enum { WRITE_PHASE = 1, WRITE_LOCKED = 2 };

ALWAYS_INLINE bool has_writer(word lock) {
    return PEEK(((const pthread_rwlock_t *)lock)->__data.__readers) & WRITE_LOCKED;
}

ALWAYS_INLINE bool has_holder(word lock) {
    return PEEK(((const pthread_rwlock_t *)lock)->__data.__readers) > WRITE_PHASE;
}

/* A semaphore opens with its value. */
ALWAYS_INLINE bool is_spent(word semaphore) {
    return !PEEK(*(const unsigned *)semaphore);
}

ALWAYS_INLINE bool is_recording(void) {
    const struct timed_thread *own = gate_is_open() ? self.worker->timed_thread : NULL;
    return own && stopwatch_is_recording(&own->stopwatch);
}

/* stdio is timed only for a record's sake. A stream in memory has no descriptor. */
ALWAYS_INLINE bool has_file(word stream) {
    return is_recording() && ((const FILE *)stream)->_fileno >= 0;
}

ALWAYS_INLINE bool has_output(word address) {
    const FILE *stream = (const FILE *)address;
    return has_file(address) && PEEK(stream->_IO_write_ptr) > PEEK(stream->_IO_write_base);
}

/* libc doesn't touch the stream for no bytes, so it may be NULL. */
ALWAYS_INLINE bool must_read(word address, size_t bytes) {
    const FILE *stream = (const FILE *)address;
    return bytes && address && has_file(address) &&
           elapsed((word)PEEK(stream->_IO_read_ptr), (word)PEEK(stream->_IO_read_end)) < bytes;
}

/* A stream that is unbuffered, or buffered by lines, shows no room. */
ALWAYS_INLINE bool must_write(word address, size_t bytes) {
    const FILE *stream = (const FILE *)address;
    return bytes && address && has_file(address) &&
           elapsed((word)PEEK(stream->_IO_write_ptr), (word)PEEK(stream->_IO_write_end)) < bytes;
}

static bool has_failed(enum result_kind kind, word result) {
    if (kind == RESULT_CODE) return (int)result != 0;
    return kind == RESULT_INT ? (int)result == -1 : kind == RESULT_POINTER && !result;
}

static libc_function *next_of(struct blocking *blocking) {
    libc_function *next = LOAD_RELAXED(blocking->next);
    if (next) return next;
    next = (blocking->is_old ? dynamic_next_oldest : dynamic_next)(blocking->symbol);
    STORE_RELAXED(blocking->next, next);
    return next;
}

__attribute__((noinline)) static word call_first(word a, word b, word c, word d, word e,
                                                 struct blocking *blocking) {
    return next_of(blocking)(a, b, c, d, e);
}

/* A pool's thread is done with its last request once it waits for work. An interpreter's threads
 * wait for its lock with pthread_cond_timedwait, at any time. */
static void end_aftermath(const struct blocking *blocking) {
    const struct timed_thread *own = gate_is_open() ? self.worker->timed_thread : NULL;
    if (own && own->stopwatch.aftermath.state == AFTERMATH_RUNS_ON &&
        strcmp(blocking->symbol, "pthread_cond_timedwait") != 0)
        requests_note_pause(PAUSE_WORK, 0);
}

/* An allocator's waits are left out, as its other calls are: the gate is shut. */
__attribute__((noinline)) static word call_timed(word a, word b, word c, word d, word e,
                                                 struct blocking *blocking) {
    libc_function *next = next_of(blocking);
    struct libc_call *call = &blocking->call;
    chores_hold();
    if (call->class == CLASS_LOCK_OR_WAIT) end_aftermath(blocking);
    if (call->class == CLASS_LOCK_OR_WAIT && is_recording()) call = &blocking->in_record;
    bool on_stream = call->class == CLASS_FILE && call->result != RESULT_POINTER;
    const FILE *stream =
        on_stream ? (const FILE *)(word[]){a, b, c, d, e}[blocking->arguments - 1] : NULL;
    scope_token token = hostcall_begin(call, stream ? stream->_fileno : -1, HOSTCALL_STACK());
    unsigned due = chores_release();
    word result = next(a, b, c, d, e);
    if (token) {
        timed_thread_note_wait();
        hostcall_end(token, -(int64_t)has_failed(call->result, result));
    }
    if (UNLIKELY(due)) chores_do(due);
    return result;
}

#define DEFINE_BLOCKING(exported, real, old, name, count, class, result, test)                \
    EXPORT word wrap_##exported(word, word, word, word, word) __asm__(#exported);             \
    SELDOM_TIMED word wrap_##exported(word a, word b, word c, word d, word e) {               \
        static struct blocking blocking = {.call = LIBC_CALL(#name, class, result, NONE),     \
                                           .in_record = LIBC_CALL(#name, LOCK, result, NONE), \
                                           .arguments = (count),                              \
                                           .is_old = (old),                                   \
                                           .symbol = #real};                                  \
        if (UNLIKELY(test)) return call_timed(a, b, c, d, e, &blocking);                      \
        libc_function *next = LOAD_RELAXED(blocking.next);                                    \
        return LIKELY(next) ? next(a, b, c, d, e) : call_first(a, b, c, d, e, &blocking);     \
    }

/* fortified.c checks these. */
#define FORTIFIED_BLOCKING(symbol, name, type, parameters, class, result, test) \
    DEFINE_BLOCKING(symbol, symbol, false, name, ARGUMENT_COUNT parameters, class, result, test)

#define BLOCKING(symbol, name, type, parameters, class, result, test) \
    ASSERT_PROTOTYPE(symbol, type, parameters, result)                \
    DEFINE_BLOCKING(symbol, symbol, false, name, ARGUMENT_COUNT parameters, class, result, test)

/* NOLINTBEGIN(bugprone-reserved-identifier): libc's names */
#include "preload/wrap/hostcalls/blocking_table.h"
/* NOLINTEND(bugprone-reserved-identifier) */

/* A program that was built before glibc 2.3.2 has condition variables of another layout. */
DEFINE_BLOCKING(old_pthread_cond_wait, pthread_cond_wait, true, pthread_cond_wait, 2, LOCK_OR_WAIT,
                CODE, true)
DEFINE_BLOCKING(old_pthread_cond_timedwait, pthread_cond_timedwait, true, pthread_cond_timedwait, 3,
                LOCK_OR_WAIT, CODE, true)
GLIBC_VERSION(old_pthread_cond_wait, pthread_cond_wait, GLIBC_FIRST);
GLIBC_VERSION(old_pthread_cond_timedwait, pthread_cond_timedwait, GLIBC_FIRST);
