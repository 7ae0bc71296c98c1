/* How many bytes of stack arguments to copy for one call. A function's own code often gives only a
 * generous guess, but its arguments can't reach beyond the frame of its caller. */
#pragma once

#include "preload/cpu/cpu.h"
#include "preload/unwind/steps.h"
#include "tagger/patching/plan.h"

/* `caller` is the step of the call instruction. */
ALWAYS_INLINE long arguments_within(const struct trampoline_frame *frame, const struct step *caller,
                                    long guess) {
    const struct frame_rule *rule = &caller->rule;
    if (rule->caller_is_loaded || rule->caller_base > BASE_FRAME) return guess;
    uintptr_t bytes = (uintptr_t)rule->caller_offset;
    if (rule->caller_base == BASE_FRAME)
        bytes += frame->frame_pointer - (uintptr_t)frame->arguments;
    if (bytes >= (uintptr_t)guess) return guess;
    return bytes <= ARGUMENTS_LEAST ? ARGUMENTS_LEAST : (long)(bytes + 15) & -16;
}
