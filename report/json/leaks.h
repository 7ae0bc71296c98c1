/* What scans say, as JSON. */
#pragma once

#include "report/answers/leaks/leaks.h"
#include "report/json/values.h"

/* A new reference, with the first `top` rows of each list. Only with SIZE_MAX do holders have their
 * whole trees. */
json_t *leaks_json(const struct leaks *leaks, size_t top);
