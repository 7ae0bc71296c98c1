/* Cutting an answer to one screen. */
#pragma once

#include "report/text/tables.h"

typedef void answer_printer(const struct output *output, void *answer, const struct view *view);

/* Prints the answer with the most rows that let it fit the terminal, or 40 lines where there is
 * none. A view that names its table or its rows is printed as it is. */
void print_on_a_screen(const struct output *output, answer_printer *print, void *answer,
                       const struct view *view);
