/* The settings and rules that the environment gives, and handing them down to children.
 * For the start only. No malloc. */
#pragma once

#include <stdbool.h>

/* Has environment_read use these "NAME=value" strings, which an empty one ends, until it is given
 * NULL.
 */
void environment_give(const char *strings);

/* Fills in the profiler's settings, rules and identity. False if this program is not to be
 * profiled. */
bool environment_read(void);

/* Once there is a ledger: records what was wrong with them. */
void environment_record_faults(void);

/* Puts the absolute paths and the run's id into `environ`. */
void environment_hand_down(void);
