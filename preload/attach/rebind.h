/* Giving a library that was loaded late the calls that a preloaded one gets. The symbols that the
 * program is bound to are pointed at the wrappers, which settles every later look-up, and so are
 * the slots that the loader has already filled. No malloc. Call on the cold stack, with the
 * loader's lock.
 */
#pragma once

#include <stdbool.h>

/* False if some module's tables could not be changed. */
bool rebind_to_wrappers(void);

/* The functions of heaptag.h stay bound, and do nothing. False if a symbol still leads to a
 * wrapper. */
bool rebind_back(void);
