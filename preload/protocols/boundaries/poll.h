/* `frame @poll`: a frame ends each time that a thread's event loop goes back to its poll. */
#pragma once

#include "preload/wrap/hostcalls/watch.h"

watcher poll_watch;
