/* Running rare, stack-hungry work on a stack of our own, one thread at a time and with signals
 * blocked, so that a wrapper needs little of its caller's. Not re-entrant. Floating-point
 * arithmetic is safe here, and nowhere else inside the program. */
#pragma once

#include "tagger/cpu/cpu.h"
#include "tagger/format/scan.h"

struct cold_stack;

/* Snapshots have their own, so that a long one doesn't hold up a thread that meets a new call. */
extern INTERNAL struct cold_stack cold_stack;
extern INTERNAL struct cold_stack snapshot_stack;

void cold_run(struct cold_stack *stack, void (*work)(void *), void *argument);

/* The same on the cold stack, with the gate shut meanwhile. */
void cold_run_own(void (*work)(void *), void *argument);

struct extent_record cold_extent(const struct cold_stack *stack);

/* In a forked child: frees both. */
void cold_after_fork(void);
