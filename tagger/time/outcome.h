/* How a hostcall went. All zero says nothing. */
#pragma once

#include "tagger/format/kinds.h"

#include <stdbool.h>
#include <stdint.h>

struct outcome {
    uint64_t bytes; /* moved; or a loaded module's size */
    bool failed;
    /* A client call's connection. Each one given adds to that source's total in the request. */
    enum connection_source source;
    /* For CLASS_MODULE: an ENTRY_LABEL that names the module, and lists it among the loads. */
    uint16_t module;
    bool already_loaded;
};
