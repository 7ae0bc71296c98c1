/* What a stopped thread is in the middle of, from its stack. */
#pragma once

#include "report/attach/target.h"

/* Whether it may call dlopen and malloc now: it holds none of their locks, not even in code that a
 * signal broke into, and has a stack with room. */
bool thread_may_be_borrowed(struct target *target, const struct tracee *tracee);

/* Whether a load is half done with no one doing it, as in a child that was forked meanwhile. With
 * several threads this may be true for a moment. */
bool loader_was_abandoned(const struct target *target);

/* Whether it is in a signal handler that broke into the allocator or the loader. */
bool thread_is_held_in_allocator(struct target *target, const struct tracee *tracee);

/* Whether it has left all of the library's code that uses the library's memory. A wrapper that
 * waits for the real function doesn't: it looks again at whether profiling is on. */
bool thread_has_left_library(struct target *target, const struct tracee *tracee);

/* Whether it would go on from the middle of what one of these replaces. */
bool thread_is_inside(struct target *target, const struct tracee *tracee,
                      const struct code_edit *edits, size_t count);
/* The same by its innermost address alone, which is enough for a thread that may be borrowed. */
bool thread_was_inside(const struct tracee *tracee, const struct code_edit *edits, size_t count);
bool address_is_inside(uint64_t address, const struct code_edit *edits, size_t count);
