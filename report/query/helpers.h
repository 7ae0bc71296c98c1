/* The code that allocates only for its callers, and so is never a site. */
#pragma once

#include "report/symbols/symbols.h"

/* As the text of a rules file. */
extern const char built_in_wrappers[];

/* Whether it is in the standard library of its language. */
bool place_is_standard(const struct place *place);
