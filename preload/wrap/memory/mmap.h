/* The wrappers of mmap, munmap and mremap. They leave errno as the real call did. */
#pragma once

/* Once there is a ledger, and again in a forked child. */
void mmap_open(void);
