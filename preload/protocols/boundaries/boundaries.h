/* The frames and requests that are built in: those that a rule names with an @. */
#pragma once

#include "tagger/rules/rules.h"

/* Starts watching for those that the rules ask for. For the start, once the rules are known.
 * `@http` has http_open. */
void boundaries_open(void);

bool boundary_is_wanted(enum boundary boundary);

/* Records the limit for a request that another process may have gone on to answer. */
void boundary_note_handed_on(void);

/* Notes that its rules have matched. Cheap enough for each frame or request. */
void boundary_met(enum boundary boundary);
