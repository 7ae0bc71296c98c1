/* Sizes as people type them: 4096, 64MB, 64 MiB, 1.5g. Every unit is a power of 1,024.
 * No malloc, no locale and no floating point, so the preload can use it too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False for anything else, or a size that overflows. A fraction of a byte is dropped. */
bool size_parse(const char *text, int64_t *bytes);
