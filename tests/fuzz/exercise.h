/* What the fuzzers do with an input once it is text. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct rules;

/* Asks every question of a trace, and shows the answers in every form. Aborts if rows don't sum to
 * their total, if a control character is printed, or if the JSON is not JSON. */
void exercise_trace(const char *text, size_t length, const struct rules *rules);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
