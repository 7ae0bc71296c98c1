/* Whether the heap's figures miss much of a process's memory, and how to see inside it. The verdict
 * is a limit, so that every answer and budget has it. docs/allocators.md has the definition. */
#pragma once

#include "report/query/profile.h"

/* Adds the verdict to the limits that the process recorded, if there is one. */
void blindness_add_limit(struct limits *limits, const struct moment *moment);
/* The one of an answer's limits that its headline must give, or NULL. */
const struct limit *blind_spot(const struct limits *limits);
