/* The thread's alternate signal stack, whose addresses say nothing of the calls on its own. */
#pragma once

#include <stdbool.h>

bool signal_stack_in_use(void);
