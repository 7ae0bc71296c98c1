/* The cell of a stack that has both native and interpreted calls.
 *
 * Interpreted calls change while the native stack stays the same, and their frames lie wherever the
 * interpreter's heap has room. So the two are checked apart: a memo gives a 64-bit digest of the
 * native calls, the interpreter gives one of its own, and the thread remembers the cell of each
 * pair. No malloc, and no lock but for a call that is new to the process. */
#pragma once

#include "preload/scripts/interpreter.h"
#include "preload/workers/worker.h"

struct followed {
    const struct interpreter *interpreter;
    const struct link_map *module;
};

/* With no `followed`, the stack has its native calls alone. */
uint32_t mixed_stacks_cell(struct worker *worker, const struct wrapper_frame *frame,
                           const struct followed *followed, bool attached);

/* The same with only the innermost native call, for a thread that is attached. It walks no native
 * stack, which would cost several times what a small object does. */
uint32_t mixed_stacks_brief_cell(struct worker *worker, const struct wrapper_frame *frame,
                                 const struct followed *followed);
