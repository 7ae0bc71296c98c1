/* Whether there is memory for a scan. The kernel grants more than it has, and then kills something,
 * so it must be asked beforehand. No malloc. Needs 16 KiB of stack. */
#pragma once

#include "tagger/ledger/view.h"

/* How many more bytes the process with this folder of /proc can take before the machine, or a
 * control group that it is in, runs short. */
uint64_t memory_room(const char *folder);

/* What to expect a scan of this ledger's process to take. */
uint64_t scan_expected_bytes(const struct ledger_view *view);
