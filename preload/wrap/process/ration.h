/* Which signals earn a snapshot in a program that has its own use for the snapshot signal.
 * PostgreSQL's processes wake each other with it thousands of times a second. No malloc and no
 * lock; safe in a signal handler. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* `info` is NULL if the sender is unknown. */
bool ration_allows(const siginfo_t *info);
