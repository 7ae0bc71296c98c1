/* Where each release of CPython keeps what heaptag reads, as offsets in bytes. They come from its
 * headers, and don't change within a minor version. */
#pragma once

#include "tagger/cpu/compiler.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct python_layout {
    uint8_t minor;
    bool free_threaded;
    /* In a PyThreadState. An offset of 0 means that this release lacks the member. */
    uint8_t thread_frame, thread_cframe;
    /* In a _PyCFrame, of which each native call of the evaluator has one. */
    uint8_t cframe_frame, cframe_previous;
    /* In a frame. `position` is an instruction's index in 3.10, and later its address. `mark` is
     * `is_entry` in 3.11, and later `owner`. */
    uint8_t frame_previous, frame_code, frame_position, frame_mark, frame_copy_index;
    /* In a PyCodeObject. A free-threaded 3.14 runs each thread in its own copy of the bytecode. */
    uint8_t code_name, code_file, code_first_line, code_lines, code_first_traceable, code_copies;
    uint8_t code_size; /* from 3.11, the bytecode follows */
    /* The sizes of PyObject, PyASCIIObject and PyCompactUnicodeObject, and the first bit of `kind`
     * in a string's state. */
    uint8_t object_size, ascii_size, compact_size, kind_bit;
};

/* Of the interpreter that is followed. */
extern INTERNAL struct python_layout python_layout;

/* Sets `python_layout` for the module; or records why it can't, and gives false. */
bool python_layout_find(const struct link_map *module);

/* A variable of the interpreter's, of which the executable may have the copy that is used. */
void *python_variable(const struct link_map *module, const char *name);

static inline const char *python_pointer(const char *object, size_t offset) {
    return *(const char *const *)(object + offset);
}

/* Members of a PyTypeObject, counted from the end of its PyObject. */
enum { TYPE_BASIC_SIZE = 16, TYPE_DEALLOC = 32 };
