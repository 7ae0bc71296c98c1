/* Reading a module's machine code for what would make a patch unsafe. For tagger/patching/plan.c.
 * No malloc and no lock. */
#pragma once

#include "tagger/elf/eh_frame.h"
#include "tagger/elf/hook_plan.h"
#include "tagger/patching/x86_64/decoder.h"

/* What compilers call in place of an indirect branch or a return. */
#define THUNK_NAMES "__x86_*_thunk*"

enum { CALLER_SLOTS_MAX = 24 };

struct inspection {
    const struct image *image;
    const struct decoder *decoder;
    const Elf64_Shdr *offset_table;          /* .got, or NULL */
    uint64_t instrument_slot;                /* that -finstrument-functions calls through, or 0 */
    uint64_t instrument_function;            /* or that it calls, if the program has its own */
    uint64_t caller_slots[CALLER_SLOTS_MAX]; /* of imports that depend on who calls them */
    unsigned caller_slot_count;
};

/* Whether the stack is as a call leaves it. */
bool inspect_is_entry(struct frame_base frame);

/* Fills in what the function's own instructions decide. */
enum refusal inspect_function(const struct inspection *module, struct plan *plan);

/* False if surely nothing in the module branches to an address or takes it. */
bool inspect_may_refer_to(const struct image *image, uint64_t address);

/* Then, for sorted plans, what the rest of the module's code decides. */
void inspect_module(const struct inspection *module, struct plan *plans, size_t count);
