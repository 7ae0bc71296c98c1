/* mlockall, with heaptag's memory left out: RLIMIT_MEMLOCK is the program's to spend. */
#pragma once

/* Does what the program asked, and returns and sets errno as mlockall does. */
int locking_lock_all(int flags);
