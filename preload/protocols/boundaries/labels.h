/* The names of requests that are seen on a socket. Clients choose them, so their number is bounded.
 * No malloc; a new name takes a lock. */
#pragma once

#include "preload/time/scopes.h"
#include "tagger/protocols/request_name.h"

/* Only for a thread that is timing, as a scopes_now() that is not 0 shows. */
entry_id label_of_draft(const struct name_draft *draft);
