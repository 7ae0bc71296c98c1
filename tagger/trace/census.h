/* One pass over a ledger's cells, summed by tag and by thread. Each cell is read once, so the rows
 * sum to the totals even while threads go on counting. No malloc and no lock but its own regions';
 * safe in a signal handler and on a damaged ledger. */
#pragma once

#include "tagger/base/region.h"
#include "tagger/ledger/view.h"

struct figures {
    amount allocated;
    amount live;
    int64_t at_peak_bytes;
    int64_t temporary;
};

struct census {
    uint32_t cell_count;
    uint32_t tag_count;
    uint32_t thread_count;
    struct figures total;
    struct figures *tags;
    struct figures *threads;
    bool peak_is_now; /* the sums' at_peak_bytes allow for it; those given to a visitor don't */
    struct region sums;
    struct region remote_of_cell;
};

typedef void cell_visitor(void *context, uint32_t id, uint16_t tag, const struct figures *figures);

void census_open(struct census *census);
void census_close(struct census *census);

/* Fixes which cells will be counted. All that they refer to is in the ledger by then. */
void census_begin(struct census *census, const struct ledger_view *view);

/* `visit`, if given, sees each cell that has allocated. False without memory. */
bool census_take(struct census *census, const struct ledger_view *view, cell_visitor *visit,
                 void *context);
