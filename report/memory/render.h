/* The forms of report/memory/memory.h: a few lines for people, and JSON. */
#pragma once

#include "report/memory/memory.h"
#include "report/render/render.h"

/* The account of RSS, and a line on the mappings if there are any. */
void print_memory(const struct output *output, const struct memory *memory);
/* Nothing, unless something grows steadily or has levelled off. */
void print_growth(const struct output *output, const struct growth *growth);
/* The tables of `report --mappings`. */
void print_mappings(const struct output *output, struct mappings *mappings, enum measure measure,
                    const struct view *view);

/* "+1.5 MB/s", "+20.0 KB/h" */
const char *format_rate(double bytes_per_second);

/* NULL where RSS is unknown. */
json_t *rss_json(const struct rss_account *account);
json_t *mappings_json(const struct mappings *mappings, bool with_stacks);
json_t *timeline_json(const struct timeline *timeline);
json_t *growth_json(const struct growth *growth);
