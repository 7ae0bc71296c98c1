/* Real servers, preloaded, on sockets in the scratch folder. */
#pragma once

#include "tests/support/process.h"

/* A master and two workers that answer "hello" on web.sock. `settings` may be NULL. */
struct process start_nginx(const char *const *settings);
/* The same with no heaptag. It may not be listening yet. */
struct process start_nginx_natively(void);
