/* The ledger's totals of module loads. As in tagger/format/ledger.h, none may change size or
 * meaning. */
#pragma once

#include <stdint.h>

enum load_outcome {
    LOAD_LOADED,
    LOAD_ALREADY_LOADED,
    LOAD_FAILED,
    LOAD_UNTIMED, /* a dlopen whose return can't be seen */
    LOAD_MAPPED,  /* seen only in the loader's reports, which end with the mapping */
    LOAD_OUTCOMES,
};

/* Those of the start-up by outcome, then those on demand. */
enum { LOAD_RECORDS = 2 * LOAD_OUTCOMES };

enum load_figure {
    LOAD_COUNT,
    LOAD_TOTAL_NS,
    LOAD_FIND_NS,
    LOAD_MAP_NS,
    LOAD_LINK_NS,
    LOAD_MODULES,
    LOAD_FIGURES,
};

/* Any thread adds to it. */
struct load_record {
    _Atomic uint64_t figures[LOAD_FIGURES];
    uint64_t spare[2];
};
