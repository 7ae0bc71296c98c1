/* The process's part in scans for leaks. */
#pragma once

/* Once the ledger is open, in a forked child too: lets `heaptag leaks` find what it needs. */
void leaks_open(void);

/* Scans now, for HEAPTAG_LEAKS=1, and writes the result to the trace. Call it just before the
 * closing snapshot, from as near to the program's own frames as can be. Safe in a signal handler.
 */
void leaks_scan_at_exit(void);
