/* The library exports a wrapper for all that any allocator or any glibc defines. Those with no
 * definition behind them are withdrawn, so that dlsym, weak references and libraries loaded later
 * find what they would have found. */
#pragma once

/* For while the loader relocates this library: it needs no TLS, and takes no lock. */
void withdraw_unbacked(void);

/* The same for every wrapper, which leaves only the functions of heaptag.h. */
void withdraw_all(void);
