/* What the report says of database connections and module loads. */
#pragma once

#include "report/render/text.h"
#include "report/time/timing.h"

/* "1 new, 9 worker, 20 request", from a record or a `timing` line; NULL if it has none. A name. */
const char *format_connections(const json_t *holder);

/* A line on connections and up to three on module loads, where there were any. */
void print_clients(const struct output *output, const struct timing *timing);

void clients_limits(const struct timing *timing, struct limits *limits);
