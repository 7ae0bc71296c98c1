/* `request @http`: a request lasts from the reading of its first byte to the writing of its
 * response's last. It runs while the thread that last used its connection has neither turned to
 * another nor gone back to its loop's poll. No malloc; safe in a signal handler. */
#pragma once

#include "preload/protocols/boundaries/http/connection.h"
#include "preload/wrap/hostcalls/watch.h"

/* Starts watching, if a rule asks. For the start, once the rules are known. */
void http_open(void);

/* Follows a read or write, or its beginning, on the plain side of a connection that is USE_TLS. */
void http_watch_plain_side(const struct watched_call *call);

/* The descriptor that the thread last read bytes from, or -1. */
int http_last_read(void);
