/* The limits of an answer. Every output gets them here, so none depends on how it was reached. */
#pragma once

#include "report/base/estimates.h"
#include "report/model/records.h"
#include "report/query/profile.h"

/* Adds what the process recorded, what reading it and answering have met so far, and what follows
 * from the figures that the answer shows: OF_ALL_HEAP and so on. */
void answer_limits(struct limits *limits, const struct moment *moment, unsigned figures);

/* For an answer that was asked about time, says so if nothing was timed. */
void time_asked_limits(struct limits *limits, const struct moment *moment);

/* All the limits of what records_since gave. */
void records_limits(struct limits *limits, struct profile *profile, const struct records *records,
                    int64_t since);

/* Says how far off the totals may be, if there was a sample every `gap` bytes and that is not 0. */
void sampled_limit(struct limits *limits, int64_t gap, const struct counts *heap);
