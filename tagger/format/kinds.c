#include "tagger/format/kinds.h"

#include <stddef.h>

const char *const entry_kind_names[ENTRY_KINDS] = {
    "", "endpoint", "span", "timer", "hostcall", "phase", "checkpoint", "label",
};

#define CLASS_NAME(id, name, traits) name,
const char *const hostcall_class_names[CLASS_COUNT] = {HOSTCALL_CLASSES(CLASS_NAME)};

const char *const connection_source_names[SOURCE_COUNT] = {"", "new", "worker", "request"};

const char *const cost_unit_names[COST_UNITS + 1] = {"wall", "cpu", "instructions", NULL};
