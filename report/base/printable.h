/* Text that came from a program or a file, made safe for a terminal. The results are names
 * (names.h). */
#pragma once

#include <stddef.h>

/* With control characters and invalid UTF-8 spelled as \xNN. */
const char *printable(const char *text);
/* The same, and with its end replaced by "..." if it is wider than `columns`. */
const char *printable_within(const char *text, size_t columns);

/* "heaptag: " and a line on stderr, made printable. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
