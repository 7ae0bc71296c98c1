/* Text for people. Everything that came from a program or a file must go through `printable`. */
#pragma once

#include <stdio.h>

#include "report/base/format.h"
#include "report/base/printable.h"

/* What a table's first columns are. */
enum held {
    HELD_LIVE,
    HELD_LIVE_AND_LEFT, /* some of its processes have ended */
    HELD_LEFT,          /* all have, and its live bytes are what they left */
};

struct output {
    FILE *stream;
    bool terminal, colour;
    size_t width;     /* in columns, that table rows are cut to; 0 for any */
    size_t height;    /* in lines; 0 if unknown */
    bool whole_names; /* none is cut */
    bool several;     /* table rows are sums over processes */
    enum held held;
    int64_t sample_bytes; /* if table rows are estimates, whose errors are to be shown */
};

enum style { STYLE_BOLD, STYLE_DIM, STYLE_BAR, STYLE_GREW, STYLE_SHRANK, STYLE_WARNING };

/* Looks at whether the stream is a terminal, and at NO_COLOR and TERM. */
struct output output_to(FILE *stream);
/* A name from a program, printable and shortened to the columns unless names are to be whole. */
const char *name_within(const struct output *output, const char *name, size_t columns);
void print_styled(const struct output *output, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
