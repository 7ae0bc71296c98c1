/* Summing a ledger's time cells by a key. No malloc and no lock but its own regions'; safe in a
 * signal handler and on a damaged ledger. */
#pragma once

#include "tagger/base/region.h"
#include "tagger/base/tree.h"
#include "tagger/ledger/view.h"
#include "tagger/time/histogram.h"

struct group {
    union time_key key;
    uint64_t count, total, self, worst, errors, bytes, cpu_ns, abandoned, allocs, alloc_bytes;
    uint8_t class;       /* of most of its time; an entry has at most two */
    uint64_t class_lead; /* over the other */
    uint32_t last_cell;
    tree_link branches[2];
};

struct groups {
    struct group *rows; /* in the order that they were first used */
    uint32_t count;
    tree_link root;
    struct region memory;
    struct region cell_before; /* for each cell, the one before it in its group */
};

/* Turns a cell's key into its group's. False leaves the cell out. */
typedef bool grouping_rule(const struct ledger_view *view, union time_key *key);

void groups_open(struct groups *groups);
void groups_close(struct groups *groups);

/* False without memory. */
bool groups_collect(struct groups *groups, const struct ledger_view *view, grouping_rule *rule);

void groups_histogram(const struct groups *groups, const struct ledger_view *view,
                      const struct group *group, struct histogram *histogram);
