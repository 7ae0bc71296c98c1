/* Keeps libunwind from the calls that would show in the program, while heaptag is its caller. At
 * its first use it would open a pipe on the lowest descriptors, and at each it would set the signal
 * mask, which a seccomp filter may forbid. Should the program use the same library, it is
 * unaffected. */
#pragma once

#include <link.h>
#include <stdbool.h>

bool muzzle_libunwind(const struct link_map *module);

/* For a child that was forked while another thread may have held libunwind's mutex. */
void muzzle_ignore_locks(void);
