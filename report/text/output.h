/* Text for people. Everything that came from a program or a file must go through `printable`. */
#pragma once

#include <stdio.h>

#include "report/base/format.h"
#include "report/base/printable.h"

struct output {
    FILE *stream;
    bool terminal, colour;
    size_t width;         /* in columns, that table rows are cut to; 0 for any */
    int64_t sample_bytes; /* if table rows are estimates, whose errors are to be shown */
};

enum style { STYLE_BOLD, STYLE_DIM, STYLE_BAR, STYLE_GREW, STYLE_SHRANK, STYLE_WARNING };

/* Looks at whether the stream is a terminal, and at NO_COLOR and TERM. */
struct output output_to(FILE *stream);
void print_styled(const struct output *output, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
