#include "report/base/limits.h"

/* Room for every rule of a full rules file to fail, several times over. */
enum { LIMITS_MAX = 4096 };

void limits_put(struct limits *limits, struct limit limit) {
    if (limits->count > LIMITS_MAX) return;
    array_each (known, limits)
        if (known->code == limit.code && known->text == limit.text) return;
    if (limits->count == LIMITS_MAX)
        limit = (struct limit){LIMIT_TOO_MANY_LIMITS, name_of(limit_code(LIMIT_TOO_MANY_LIMITS)),
                               name_of("further limits are left out")};
    *array_add(limits) = limit;
}

void limits_merge(struct limits *limits, const struct limits *more) {
    array_each (limit, more) limits_put(limits, *limit);
}

void limits_merge_as(struct limits *limits, const struct limits *more, const char *whose) {
    array_each (limit, more)
        limits_put(limits, (struct limit){limit->id, limit->code,
                                          name_printf("%s: %s", whose, limit->text)});
}

bool limit_doubts(const struct limit *limit, unsigned figures) {
    struct limit_effects effects = limit_effects(limit->id);
    return (effects.lower_bound | effects.unknown) & figures;
}
