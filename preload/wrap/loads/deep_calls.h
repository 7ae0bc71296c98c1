/* The hostcalls, mappings, signals and threads of libraries loaded with RTLD_DEEPBIND, as PHP loads
 * every extension. From the first such load on, libc's symbols name heaptag's wrappers wherever
 * those pass the call straight on to libc. The allocator's are left to preload/heap/deep.h. No
 * malloc; errno is left alone. */
#pragma once

/* Before the loader is asked for such a library. It takes the cold stack. */
void deep_calls_expect_library(void);

/* Once a forked child has its own ledger. */
void deep_calls_after_fork(void);
