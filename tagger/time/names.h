/* Requests by name. Each name has a row of figures, and what a request allocates counts under its
 * name, as under an outermost scope. The ledger also lists the requests that are open, so that one
 * which hung until its process was killed leaves a sign. No malloc; a new name takes a lock. */
#pragma once

#include "tagger/time/stopwatch.h"

enum { REQUEST_NAMES_MAX = 500, OLDEST_LISTED = 3 };

/* The label that stands for all names past REQUEST_NAMES_MAX. Asking for it records a limit. */
uint16_t request_names_other(struct time_accounts *accounts);

/* Names the record. With a `row` it also sets its `name_row`, and gives the node of scopes that its
 * allocations count under. Warm-up has neither. */
uint16_t request_names_give(struct stopwatch *stopwatch, struct timed_record *record, uint16_t name,
                            bool row);

/* Makes this node, or none, the root of the thread's scopes, both open and to come. */
void stopwatch_set_root(struct stopwatch *stopwatch, uint16_t node);

/* Adds a request that is over to its name's row. Gives the cell of that, or NULL. */
struct time_cell *request_names_count(struct stopwatch *stopwatch,
                                      const struct recording *recording);

/* How many have begun and not ended. Safe on a damaged ledger. */
uint32_t view_open_requests(const struct ledger_view *view);

struct begun_request {
    uint64_t start_ns;
    uint16_t name;
};

/* The first of those to have begun, in that order. Gives how many it found. */
unsigned view_oldest_requests(const struct ledger_view *view,
                              struct begun_request oldest[OLDEST_LISTED]);
