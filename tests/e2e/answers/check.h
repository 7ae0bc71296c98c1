/* Running `heaptag check` for a status. Each gives its output, or for status 2 its errors. */
#pragma once

#include "tests/e2e/answers/shop.h"

#define GATES fixture("answers/gates")

#define check(status, ...) verdict(status, run_heaptag("check", __VA_ARGS__))

static inline const char *verdict(int status, struct outcome outcome) {
    assert_status(outcome, status);
    return status == 2 ? outcome.err : outcome.out;
}

/* The figure itself is within, and the amount just under it is not. */
static inline const char *edge(const char *trace, const char *flag, const char *figure,
                               const char *under) {
    check(0, trace, flag, figure);
    return check(1, trace, flag, under);
}
