/* Counting a call of an allocator's function that has been patched. The gate is shut meanwhile, so
 * where one such function calls another, the outermost counts. What count.h says holds here too. */
#pragma once

#include "preload/allocators/functions.h"
#include "preload/heap/count.h"

/* What a diversion's details are. */
enum { DETAIL_FUNCTION, DETAIL_HEAP_VISITOR };

/* The handler that serves a common kind of function at about a wrapper's cost; or NULL, and then
 * diversion_call does. It spoils the registers that any call of libc's may. */
const void *handler_for(const struct allocator_function *function);

/* Begins a call that frees, which must leave the gate afterwards if this gives a worker. For an
 * unknown block the gate stays open: a program's own operator delete may be about to free the true
 * start of a block that its operator new put a header on. */
struct worker *call_count_free(const struct wrapper_frame *frame, void *block);

/* For a function whose action is ACTION_INNER. */
void calls_notice_inner(void);

/* Records again what the parent's calls had shown. */
void calls_after_fork(void);

/* Whether the call with this frame comes from inside a wrapper or another patched function. */
ALWAYS_INLINE bool call_is_nested(const struct wrapper_frame *frame) {
    return gate_is_shut() && (uintptr_t)frame < self.gate;
}

/* Makes the call of an operator new, whose mappings are the allocator's though the gate is open. */
#define IN_NEW(call)         \
    __extension__({          \
        self.in_new = true;  \
        void *made = (call); \
        self.in_new = false; \
        made;                \
    })
