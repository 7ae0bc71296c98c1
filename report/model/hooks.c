#include "report/model/hooks.h"

#include "report/model/keys.h"

struct hooks hooks_at(const struct snapshot *snapshot) {
    struct hooks hooks = {0};
    json_each (row, json_object_get(snapshot->verbatim, "hooks"))
        *array_add(&hooks) = (struct hook){.name = name_at(row, "name"),
                                           .module = name_at(row, "module"),
                                           .fired = flag_at(row, "fired"),
                                           .refused = *name_at(row, "refused")};
    return hooks;
}
