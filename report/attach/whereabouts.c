#include "report/attach/whereabouts.h"

#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>

#include "report/attach/courier.h"
#include "tagger/cpu/cpu.h"

enum { FRAMES_MAX = 256 };

struct frames {
    Dwfl *modules;
    size_t count;
    struct frame {
        uint64_t address;
        Dwfl_Module *module;
        bool interrupted; /* the innermost, or one that a signal broke into */
    } rows[FRAMES_MAX];
};

static int add_frame(Dwfl_Frame *state, void *context) {
    struct frames *frames = context;
    struct frame *frame = &frames->rows[frames->count];
    Dwarf_Addr address;
    if (!dwfl_frame_pc(state, &address, &frame->interrupted)) return DWARF_CB_ABORT;
    frame->address = address;
    frame->module = dwfl_addrmodule(frames->modules, address - !frame->interrupted);
    return ++frames->count < FRAMES_MAX ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* As far as they can be unwound. */
static const struct frames *frames_of(const struct target *target, const struct tracee *tracee) {
    static struct frames frames;
    frames.modules = target->modules;
    frames.count = 0;
    dwfl_getthread_frames(target->modules, tracee->tid, add_frame, &frames);
    if (!frames.count) {
        uint64_t address = REGISTER_ADDRESS(&tracee->stopped);
        frames.rows[frames.count++] =
            (struct frame){address, dwfl_addrmodule(target->modules, address), true};
    }
    return &frames;
}

static bool is_libc(const struct target *target, const struct frame *frame) {
    return frame->module &&
           (frame->module == target->libc || frame->module == target->threads_library ||
            frame->module == target->vdso);
}

/* The index of the first frame from this one on that is not libc's. */
static size_t past_libc(const struct target *target, const struct frames *frames, size_t at) {
    while (at < frames->count && is_libc(target, &frames->rows[at])) at++;
    return at;
}

static bool is_idle(const struct tracee *tracee) {
    return tracee_was_blocked(tracee) && !tracee_was_locking(tracee);
}

static bool has_left(const struct target *target, const struct tracee *tracee,
                     const struct frames *frames) {
    for (size_t i = 0; target->heaptag && i < frames->count; i++) {
        if (!frames->rows[i].interrupted) continue;
        size_t caller = past_libc(target, frames, i);
        if (caller < frames->count && frames->rows[caller].module == target->heaptag &&
            (i || !caller || !is_idle(tracee)))
            return false;
    }
    return true;
}

bool thread_has_left_library(struct target *target, const struct tracee *tracee) {
    /* As in preload/state/gate.h, a shut gate holds an address. */
    uint64_t gate = 0;
    process_read(tracee->tid,
                 REGISTER_THREAD(&tracee->stopped) + (uint64_t)target->storage.gate_offset, &gate,
                 sizeof gate);
    return (gate % 2 || gate <= 2) && has_left(target, tracee, frames_of(target, tracee));
}

static bool is_forbidden(const struct target *target, const struct frame *frame, bool outermost) {
    array_each (range, &target->forbidden)
        if (frame->address >= range->start && frame->address < range->end) return true;
    return frame->module &&
           (frame->module == target->allocator || (frame->module == target->loader && !outermost));
}

/* Of libc's functions, these may hold a lock that dlopen or the library's start takes. */
static bool may_hold_needed_lock(const char *function) {
    static const char *const parts[] = {"thr",  "fork",   "exit", "locale", "uid",   "gid",
                                        "cxa_", "groups", "dl",   "spawn",  "system"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(function, parts[i])) return true;
    return false;
}

/* Goes by the function that the program called. One with no name may be such a function's inner
 * part, so it passes only if it has called nothing, as memcpy hasn't. */
static bool is_in_harmless_call(const struct target *target, const struct frames *frames,
                                size_t at) {
    size_t caller = past_libc(target, frames, at);
    if (caller == frames->count) return false;
    const struct frame *called = &frames->rows[caller - 1];
    GElf_Off offset = 0;
    GElf_Sym symbol = {0};
    const char *name = dwfl_module_addrinfo(called->module, called->address - !called->interrupted,
                                            &offset, &symbol, NULL, NULL, NULL);
    if (name && offset < symbol.st_size) return !may_hold_needed_lock(name);
    return caller == at + 1 && !target->allocator_is_linked_in;
}

/* An allocator inside the executable can't be told from the program's own code. Then only a system
 * call that no allocator makes shows that the thread is outside it. */
static bool is_in_programs_call(const struct tracee *tracee) {
    static const long allocators[] = {SYS_mmap,        SYS_munmap,       SYS_mremap, SYS_brk,
                                      SYS_madvise,     SYS_mprotect,     SYS_futex,  SYS_prctl,
                                      SYS_sched_yield, SYS_clock_gettime};
    long call = (long)REGISTER_CALL(&tracee->stopped);
    for (size_t i = 0; i < COUNT_OF(allocators); i++)
        if (call == allocators[i]) return false;
    return call >= 0;
}

/* For the innermost frame, or one that a signal broke into. PostgreSQL forks its workers in a
 * handler, and they never leave it. */
static bool is_safe_point(const struct target *target, const struct tracee *tracee,
                          const struct frames *frames, size_t at) {
    if (!at && is_idle(tracee)) return true;
    if (!at && (tracee_was_blocked(tracee) ||
                (target->allocator_is_linked_in && !is_in_programs_call(tracee))))
        return false;
    return is_libc(target, &frames->rows[at]) ? is_in_harmless_call(target, frames, at)
                                              : !at || !target->allocator_is_linked_in;
}

/* Not a coroutine's, whose end can't be known. A thread's descriptor lies at the top of its stack.
 */
static bool has_roomy_stack(const struct target *target, const registers *stopped) {
    const struct process_mapping *stack =
        process_mapping_at(&target->mappings, REGISTER_STACK(stopped));
    return stack && (strcmp(stack->path, "[stack]") == 0 ||
                     (REGISTER_STACK(stopped) - stack->start >= COURIER_STACK_BYTES &&
                      REGISTER_THREAD(stopped) > REGISTER_STACK(stopped) &&
                      stack->end - REGISTER_THREAD(stopped) < COURIER_STACK_BYTES));
}

/* dlopen unmaps ld.so.cache and then forgets it, so a child that was forked in between would crash
 * in its next load. These three variables have no symbols, but lie so, near _r_debug. */
static bool loaders_cache_is_gone(const struct target *target) {
    enum { NEAR_BYTES = 512, CACHE_BYTES_MAX = 1 << 28 };
    uint64_t middle = target->loader_state & ~UINT64_C(7);
    for (uint64_t at = middle - NEAR_BYTES; at < middle + NEAR_BYTES; at += sizeof at) {
        struct {
            uint64_t size, new_part, start;
        } cache;
        if (!process_read(target->pid, at, &cache, sizeof cache) || cache.size > CACHE_BYTES_MAX ||
            cache.start < CACHE_BYTES_MAX || cache.start % PAGE_BYTES ||
            cache.new_part - cache.start >= cache.size)
            continue;
        const struct process_mapping *mapping = process_mapping_at(&target->mappings, cache.start);
        if (!mapping || !strstr(mapping->path, "ld.so.cache")) return true;
    }
    return false;
}

/* The second lock is on the list of modules, and a fork frees only the first. */
bool loader_was_abandoned(const struct target *target) {
    pthread_mutex_t locks[2];
    int state = RT_CONSISTENT;
    process_read(target->pid, target->loader_state, &state, sizeof state);
    return process_read(target->pid, target->loader_lock, locks, sizeof locks) &&
           !locks[0].__data.__count &&
           (state != RT_CONSISTENT ||
            (!target->heaptag && (locks[1].__data.__lock || loaders_cache_is_gone(target))));
}

static bool holds_loader_lock(const struct target *target, const struct tracee *tracee) {
    pthread_mutex_t lock;
    if (!process_read(tracee->tid, target->loader_lock, &lock, sizeof lock) ||
        loader_was_abandoned(target))
        return true;
    if (!target->timed_lock) return lock.__data.__count != 0;
    /* The owner is the thread's id in its own namespace, which comes last. */
    const char *ids = process_status(tracee->tid, "NSpid");
    return lock.__data.__owner &&
           lock.__data.__owner == strtol(strrchr(ids, '\t') ?: ids, NULL, 10);
}

bool thread_may_be_borrowed(struct target *target, const struct tracee *tracee) {
    if (!has_roomy_stack(target, &tracee->stopped) ||
        REGISTER_ADDRESS(&tracee->stopped) - target->spare_code < spare_code_bytes())
        return false;
    const struct frames *frames = frames_of(target, tracee);
    for (size_t i = 0; i < frames->count; i++) {
        const struct frame *frame = &frames->rows[i];
        if (is_forbidden(target, frame, i && i + 1 == frames->count) ||
            frame->address - target->spare_code < spare_code_bytes() ||
            (frame->interrupted && !is_safe_point(target, tracee, frames, i)))
            return false;
    }
    return has_left(target, tracee, frames) && !holds_loader_lock(target, tracee);
}

bool thread_is_held_in_allocator(struct target *target, const struct tracee *tracee) {
    const struct frames *frames = frames_of(target, tracee);
    bool in_handler = false;
    for (size_t i = 1; i < frames->count; i++)
        if ((in_handler |= frames->rows[i].interrupted) &&
            is_forbidden(target, &frames->rows[i], i + 1 == frames->count))
            return true;
    return false;
}

bool address_is_inside(uint64_t address, const struct code_edit *edits, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (address > edits[i].address && address < edits[i].address + edits[i].span) return true;
    return false;
}

bool thread_was_inside(const struct tracee *tracee, const struct code_edit *edits, size_t count) {
    enum { CALL_BYTES_MAX = 4 }; /* how far back a system call restarts */
    for (uint64_t back = 0; back <= (tracee_was_blocked(tracee) ? CALL_BYTES_MAX : 0); back++)
        if (address_is_inside(REGISTER_ADDRESS(&tracee->stopped) - back, edits, count)) return true;
    return false;
}

bool thread_is_inside(struct target *target, const struct tracee *tracee,
                      const struct code_edit *edits, size_t count) {
    const struct frames *frames = frames_of(target, tracee);
    for (size_t i = 1; i < frames->count; i++)
        if (address_is_inside(frames->rows[i].address, edits, count)) return true;
    return thread_was_inside(tracee, edits, count);
}
