/* `request @http`: a request lasts from the reading of its first byte to the writing of its
 * response's last. It runs while the thread that last used its connection has neither turned to
 * another nor gone back to its loop's poll. No malloc; safe in a signal handler. */
#pragma once

#include "preload/protocols/boundaries/http/connection.h"
#include "preload/wrap/hostcalls/watch.h"

watcher http_watch;

/* The same for the plain side of a connection that is USE_TLS: a read or write, or its beginning.
 */
void http_watch_plain_side(const struct watched_call *call);

/* The descriptor that the thread last read bytes from, or -1. */
int http_last_read(void);
