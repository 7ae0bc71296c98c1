/* A progress line on stderr. It shows only on a terminal, and only once the work has taken long
 * enough to wonder about. Cheap enough to call for every row. */
#pragma once

#include <stddef.h>

void progress_show(const char *stage, size_t done, size_t total);
/* Call before printing anything else. */
void progress_clear(void);
/* For good, since something else now draws on the terminal. */
void progress_silence(void);

double monotonic_seconds(void);
