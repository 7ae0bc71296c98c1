/* What the readers of one function's instructions share. */
#pragma once

#include "tagger/patching/x86_64/inspect.h"
#include "tagger/patching/x86_64/stub.h"

enum { DWARF_RBP = 6, DWARF_RSP = 7, WORD = 8, PARTS_MAX = 8 };

/* A function, and the code that it jumps to: its cold half, and its tail calls. */
struct reading {
    const struct inspection *module;
    struct plan *plan;
    struct {
        uint64_t start;
        uint64_t size;
    } parts[PARTS_MAX];
    unsigned part_count;
    unsigned stack_pointers; /* a bit for each register that was last given a stack address */
    struct frame_base first_frames[JUMP_BYTES]; /* where an instruction starts; else zero */
    unsigned switch_targets; /* a bit for each of those that shares an indirect jump's frame */
    bool needs_caller;
    bool loops_into_patch;
    bool has_own_address; /* so far, perhaps */
};

/* Has at least so many bytes of stack arguments copied. */
void reading_pass_on(struct reading *reading, int64_t bytes);

/* For each instruction in turn, with the frame as it is there. */
void reading_note_stack_use(struct reading *reading, const struct instruction *instruction,
                            struct frame_base frame);
void reading_note_switch(struct reading *reading, const struct instruction *instruction,
                         struct frame_base frame);

/* Once every instruction has been noted: whether a switch may jump into the patched bytes. */
bool reading_switches_into_patch(const struct reading *reading);
