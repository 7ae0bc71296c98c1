/* The names that a trace carries, in its `symbols` lines. Each line stands alone and is only a
 * store of what files once said, so one that is torn or damaged is dropped without a word: its
 * calls are named from files again, or a limit says that they can't be. */
#pragma once

#include <stdio.h>

#include "report/model/naming.h"
#include "report/model/trace.h"

/* One that is zeroed is empty. */
struct sealed {
    ARRAY(struct call_naming) namings;
    struct map by_address;
    struct map loaded; /* by module */
};

/* NULL if the trace has nothing for that address. Otherwise it has at least one line, and is valid
 * until the next call. A module's lines are parsed when it is first asked about. */
const struct call_naming *sealed_find(struct sealed *sealed, const struct trace *trace,
                                      uint32_t module, uint64_t address);
void sealed_free(struct sealed *sealed);

/* How many bytes at the start of a line are what a `seal` that died left of its own. The process
 * may have appended its next line straight after them. */
size_t sealed_torn_length(const char *text, size_t length);

/* Makes `symbols` lines. Set the stream, and leave the rest zero. */
struct sealed_writer {
    FILE *stream;
    uint32_t module;
    json_t *strings, *rows;
    struct map numbers; /* of the strings */
    size_t bytes;
};

void sealed_write(struct sealed_writer *writer, uint32_t module, uint64_t address,
                  const struct call_naming *naming);
void sealed_flush(struct sealed_writer *writer);

/* sealed_file.c. Adds such lines to the trace's file. Its process may be appending to it meanwhile.
 * On failure, or if the command is killed, the trace still holds all that it did. */
bool sealed_store(const struct trace *trace, const char *lines, size_t length,
                  struct failure *failure);
