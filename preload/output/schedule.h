/* Snapshots on a timer, and as RSS passes a size. As for the timeline, the program's own calls look
 * at the clock, so an idle process takes none. Its counts have not changed either. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Once there is a ledger, and again in a forked child. False if no setting asks for any. */
bool schedule_open(void);

/* `now_us` is the monotonic clock. The caller may be anywhere that timeline_tick may. */
void schedule_tick(int64_t now_us);
