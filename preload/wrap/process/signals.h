/* Borrowing the snapshot signal. The kernel has our handler, while the program sees and gets the
 * action that it set: a snapshot comes first, and then the program's handler if it has one.
 * Safe in a signal handler and in a child of vfork. These leave errno alone. */
#pragma once

void signals_open(void);
/* For a detach: gives the signal back. */
void signals_close(void);

/* A new program inherits an ignored signal but not a handler. So if the program ignores it, the
 * kernel must too, from before an exec until that has failed or a child has been started. */
void signals_before_exec(void);
void signals_after_exec(void);
