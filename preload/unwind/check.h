/* HEAPTAG_CHECK_STACKS: compares each allocation's stack with libunwind's own walk. For testing
 * heaptag only: that walk opens a pipe, takes the loader's lock and needs a large stack. */
#pragma once

#include "preload/cpu/cpu.h"
#include "tagger/trace/summary.h"

/* From the program's start, with the gate shut. */
void check_open(void);

void check_stack(const struct wrapper_frame *frame, uint32_t cell);

/* Fills in the tally so far. */
void check_report(struct occasion *occasion);
