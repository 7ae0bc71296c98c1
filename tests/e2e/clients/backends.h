/* The real servers behind a site, with no heaptag, and what a record says of them. */
#pragma once

#include "tests/e2e/clients/clients.h"

/* Each is listening when it returns: on db.sock, and on cache.sock. */
struct process start_mariadb(void);
struct process start_memcached(void);

/* The setting that loads it. */
const char *php_extension(const char *name);

/* "connect:new query:request! fetch", with a ! for each failure. */
const char *operations_of(json_t *record);
