/* Whether a thread's frames may be read though a signal has interrupted the interpreter, which may
 * then have linked a frame that it has yet to fill, or freed one that it has yet to unlink. Nothing
 * is read until the kernel has said that it can be. No malloc and no lock; errno is left alone. */
#pragma once

#include "preload/scripts/interpreter.h"

/* True if the chain ends, and each frame and anchor can be read and each frame's code is alive.
 * `code_type` is PyCode_Type, and `advance` the interpreter's. */
bool python_frames_are_sound(struct script_cursor cursor, const void *code_type,
                             void (*advance)(struct script_cursor *cursor));
