/* Long names cut so that both their namespace and their function stay readable. */
#pragma once

#include <stddef.h>

/* As `printable`, within `columns`. Template arguments and parameters go first, the innermost
 * first, and then the middle of what is left. Each gap is "...". */
const char *printable_shortened(const char *text, size_t columns);
