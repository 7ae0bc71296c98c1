/* Reading the names and lines of a Python frame, without calling the interpreter. */
#pragma once

#include "preload/scripts/interpreter.h"
#include "preload/scripts/python/layouts.h"

/* From 3.12, the least `owner` of a frame that only marks a native call of the evaluator. */
enum { OWNED_BY_EVALUATOR = 3 };

static inline bool python_frame_is_marker(const char *frame) {
    return python_layout.minor >= 12 && frame[python_layout.frame_mark] >= OWNED_BY_EVALUATOR;
}

/* From 3.14 the low bits say how the reference is counted. */
static inline const char *python_code_of(const char *frame) {
    return (const char *)((uintptr_t)python_pointer(frame, python_layout.frame_code) &
                          ~(uintptr_t)3);
}

/* `code_type` is PyCode_Type. False for a frame that has not begun its first line. */
bool python_describe(const char *frame, const void *code_type, struct script_place *place);
