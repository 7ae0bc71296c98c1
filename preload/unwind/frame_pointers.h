/* Checking a step that was made by the frame pointer, out of code with no unwind information. There
 * the register may hold anything, such as an outer function's frame. No malloc; the first sight of
 * a return address takes the cold stack. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether a function that contains `address` may return to `return_address`. */
bool frame_pointers_may_return(uintptr_t address, uintptr_t return_address);
