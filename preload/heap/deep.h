/* Libraries loaded with RTLD_DEEPBIND, which look in libc before they look in heaptag. From the
 * first such load on, libc's own symbols for the allocator name heaptag's wrappers. Until then libc
 * is left as it is. No malloc; errno is left alone. */
#pragma once

/* Before the loader is asked for such a library. It takes the cold stack. */
void deep_expect_library(void);

/* A child has its parent's libraries, and so their limits. */
void deep_after_fork(void);
