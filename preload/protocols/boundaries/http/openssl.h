/* The plain side of TLS: hooks on a shared OpenSSL, which pass a server's reads and writes to
 * http.h. No malloc. */
#pragma once

#include <stdbool.h>

/* Whether the program has made any session with it. */
bool openssl_is_in_use(void);
