/* Traces written by hand, so that every expected figure is arithmetic. */
#pragma once

#include <criterion/criterion.h>

#include "report/text/text.h"
#include "tests/support/files.h"

/* Here single quotes stand for double ones. */
const char *json_of(const char *quoted);

/* Two stacks. Snapshot 1: carts 100 B in main, images 300 B in loader. Snapshot 2, the exit: carts
 * has grown to 2,148 B. The modules have no files, so functions go by address. */
extern const char *const shop_trace;

/* NULL, with the failure set, if the trace is refused. */
struct profile *try_profile(const char *content, const char *rules, struct failure *failure);
struct profile *profile_from(const char *content, const char *rules);
/* By live bytes, at the last snapshot. */
struct table table_from(struct profile *profile, enum grouping grouping);
const struct counts *counts_named(const struct table *table, const char *name);
bool has_limit(struct profile *profile, const char *code);
/* The first `old` replaced. */
const char *replaced(const char *whole, const char *old, const char *new);
