/* The thread's alternate signal stack, whose addresses say nothing of the calls on its own. Safe in
 * a signal handler; errno is left alone. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* After the program has set it. For NULL the kernel is asked, as for one that was set unseen. */
void signal_stack_note(const stack_t *stack);

/* Whether the caller runs on it. `if_unsure` is for where the kernel can't be asked, and the caller
 * is on no stack that was noted. */
bool signal_stack_in_use(bool if_unsure);
