/* Why a step could not be done. Only commands print it, so a server can hand it on instead. */
#pragma once

#include <stdbool.h>

#include "report/base/names.h"

struct failure {
    const char *text; /* may hold anything that a file did */
};

/* Records the cause, and is false. */
#define fail(failure, ...) failed(failure, name_printf(__VA_ARGS__))

static inline bool failed(struct failure *failure, const char *text) {
    failure->text = text;
    return false;
}
