/* What has been decided about hooking one function of an ELF file. */
#pragma once

#include "tagger/elf/image.h"
#include "tagger/format/refusals.h"

/* Bytes of stack arguments that are passed on: at least; to a tail call that can't be followed; and
 * beyond an argument whose address is taken, as in a variadic function. */
enum { ARGUMENTS_LEAST = 64, ARGUMENTS_UNSEEN = 512, ARGUMENTS_OPEN = 2048 };

struct plan {
    struct function_symbol function; /* a size of 0 is filled in from .eh_frame */
    uint64_t wanted_for;             /* the caller's own */
    bool is_only_watched;            /* the caller's too: its hook will go on to it by a jump */
    enum refusal refusal;
    uint32_t argument_bytes;
    uint8_t moved_bytes;  /* the instructions that the jump displaces */
    bool reports_itself;  /* built with -finstrument-functions, so it needs no patch */
    bool calls_out;       /* so no caller can rely on its sparing a register */
    bool spares_extended; /* callers may keep values in AVX-512's further registers */
};

#define INSTRUMENT_ENTER "__cyg_profile_func_enter"
#define INSTRUMENT_EXIT "__cyg_profile_func_exit"
