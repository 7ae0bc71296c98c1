#include "tagger/format/counters.h"

#define ROW(name, key, column, member, word, pprof_type, traits) \
    {#key, word, pprof_type, column, traits},
const struct counter_row counters[COUNTER_COUNT] = {COUNTERS(ROW)};
