#include "report/base/limits.h"

/* Room for every rule of a full rules file to fail, several times over. */
enum { LIMITS_MAX = 4096 };

void limits_put(struct limits *limits, struct limit limit) {
    if (limits->count > LIMITS_MAX) return;
    array_each (known, limits)
        if (known->code == limit.code && known->text == limit.text) return;
    if (limits->count == LIMITS_MAX)
        limit = (struct limit){name_of("too_many_limits"), name_of("further limits are left out")};
    *array_add(limits) = limit;
}

void limits_merge(struct limits *limits, const struct limits *more) {
    array_each (limit, more) limits_put(limits, *limit);
}
