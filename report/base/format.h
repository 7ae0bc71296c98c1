/* Numbers as people read them. The results are names (names.h). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* "512 B", "6.4 MB"; with `sign`, "+6.4 MB". 1 KB is 1,024 B. */
const char *format_bytes(int64_t bytes, bool sign);
/* "1,234,567" */
const char *format_count(int64_t count, bool sign);
/* "1 block", "2 blocks" */
const char *format_counted(int64_t count, const char *noun);
