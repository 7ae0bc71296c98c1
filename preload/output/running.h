/* The lock on a ledger's file by which readers tell that its process is running. It needs no
 * descriptor, ends with the process, and passes to no forked child. No malloc. */
#pragma once

/* `descriptor` is the new ledger's, and may be closed once the ledger is mapped. */
void running_lock_take(const char *path, int descriptor);
/* For a ledger that is given up, so that its file takes no room. */
void running_lock_drop(void);

/* In a forked child, before it takes a lock of its own. */
void running_lock_forget(void);
