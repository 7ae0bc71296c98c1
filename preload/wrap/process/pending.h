/* The calls that could meet a sample of HEAPTAG_SLOW's that is pending, since the thread has
 * blocked its signal: they would return too soon, or report it. sigwait and its like are in
 * signals.c, and the polls are hostcalls. No malloc. */
#pragma once

/* Makes a raw system call with that care. `words` holds its number and then its arguments. */
long pending_pass_syscall(long (*call)(const long *words), const long *words);
