/* `request @fastcgi`: a request lasts from the first byte of its BEGIN_REQUEST record to the
 * writing of its END_REQUEST, on any connection that the process accepted. Only record headers are
 * read, and with HEAPTAG_REQUEST_NAMES the script's name. One thread uses a connection at a time.
 * No malloc; only a new descriptor may take a lock.
 */
#pragma once

#include "preload/wrap/hostcalls/watch.h"

watcher fastcgi_watch;
