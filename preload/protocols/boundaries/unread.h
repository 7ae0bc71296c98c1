/* How long a socket's newest bytes lay unread, which only TCP says. One system call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Gives a time that they had been there for at the least, until now; false if it is not TCP. */
bool unread_time(int descriptor, uint64_t *unread_ns);
