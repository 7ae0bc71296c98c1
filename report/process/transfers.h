/* A stop makes a blocking write return with only some of its bytes moved, which a program with no
 * signal handlers never sees. So such a thread is sent to a few instructions that move the rest,
 * and that then return the whole count from the program's own call. */
#pragma once

#include "report/process/tracee.h"

/* Those instructions take this much of the end of a module's spare code. */
enum { TRANSFER_CODE_BYTES = 64 };

/* Does nothing unless the thread has just left such a call. It changes the tracee's registers. */
void transfer_have_finished(struct tracee *tracee);
