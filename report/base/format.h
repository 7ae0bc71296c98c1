/* Numbers as people read them. The results are names (names.h). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "report/base/numbers.h"

/* "512 B", "6.4 MB"; with `sign`, "+6.4 MB". 1 KB is 1,024 B. */
const char *format_bytes(int64_t bytes, bool sign);
/* "1,234,567" */
const char *format_count(int64_t count, bool sign);
/* "1 block", "2 blocks" */
const char *format_counted(int64_t count, const char *noun);
/* "1 process", "1,024 processes" */
const char *format_processes(size_t count);
/* "1.3 ms" for 1,250. */
const char *format_milliseconds(int64_t us);
/* In the unit that suits: "40 ns", "12.5 us", "1.3 ms", "12.0 s". */
const char *format_duration(int64_t ns);
/* A time in a run: "12.0 s", "3.5 min", "48.0 h". */
const char *format_age(int64_t time_us);

/* A whole number from 0 up, as typed on a command line. */
bool parse_number(const char *text, int64_t *number);
/* 0 if it is not a process's id. */
int parse_pid(const char *text);
