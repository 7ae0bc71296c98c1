/* The two forms of `heaptag top`. Each is given a watch that has had its first reading. */
#pragma once

#include "report/text/output.h"
#include "report/top/listing.h"

struct top_options {
    struct outline outline;
    bool one_list; /* --once prints only the outline's */
    double interval_seconds;
    size_t rows; /* of each list of --once */
};

/* Until the user quits. Fails if the terminal can't be driven. */
bool top_screen(struct watch *watch, const struct top_options *options, struct failure *failure);

/* Takes a second reading after the interval, and prints it. */
bool top_once(const struct output *output, struct watch *watch, const struct top_options *options,
              struct failure *failure);
