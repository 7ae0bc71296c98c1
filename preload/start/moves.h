/* Who is told as the heap's total moves by a batch. No malloc. */
#pragma once

/* At the start, and again in a forked child. */
void moves_open(void);
