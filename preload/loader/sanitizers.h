/* Standing aside in a program that is built with a sanitizer which has an allocator. Its runtime
 * must be first to see every call, can't be called while it starts, and checks heaptag's memory as
 * if it were the program's. No lock, no malloc and no TLS, so it works during relocation. */
#pragma once

#include <stdbool.h>

bool sanitizers_present(void);

/* Before the executable is relocated. Afterwards no call reaches any of heaptag's wrappers. */
void sanitizers_give_way(void);
