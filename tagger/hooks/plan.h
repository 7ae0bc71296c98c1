/* Deciding whether a function can be hooked, and how. The preload and `heaptag functions` both ask
 * here, of the module's file, so they agree. No malloc and no lock; needs some kilobytes of stack.
 */
#pragma once

#include "tagger/cpu/decoder.h"
#include "tagger/hooks/image.h"
#include "tagger/rules/rules.h"

/* X(constant, code, reason). Ledgers hold the numbers, so add at the end. */
#define REFUSALS(X)                                                                             \
    X(REFUSED_NOT, "", "")                                                                      \
    X(REFUSED_SHORT, "too_short", "it is too short to hold a jump")                             \
    X(REFUSED_BRANCHED_INTO, "branched_into", "a branch leads into its first instructions")     \
    X(REFUSED_UNDECODED, "undecoded", "its instructions or its length could not be read")       \
    X(REFUSED_UNMOVABLE, "unmovable", "one of its first instructions can't be moved")           \
    X(REFUSED_NO_ENTRY, "no_entry", "it is not the start of a function that is called")         \
    X(REFUSED_CALLER, "needs_caller", "it depends on who called it, or returns twice")          \
    X(REFUSED_RUNTIME, "runtime", "it is part of the loader, or of how calls and threads work") \
    X(REFUSED_GO, "go", "it is Go code, whose stacks move")                                     \
    X(REFUSED_RELOCATED, "relocated", "the loader writes into this module's code")              \
    X(REFUSED_CHANGED, "changed", "a breakpoint or another hook has changed its code")          \
    X(REFUSED_FORBIDDEN, "forbidden", "this process may not make or change code")               \
    X(REFUSED_NO_ROOM, "no_room", "there was no room for its hook")                             \
    X(REFUSED_RUNNING, "running", "other threads may already have been running it")             \
    X(REFUSED_WRAPPED, "wrapped", "heaptag wraps it already")                                   \
    X(REFUSED_TRACED, "traced", "it reports to a tracer in the program that can't be hooked")

#define REFUSAL_CONSTANT(constant, code, reason) constant,
enum refusal { REFUSALS(REFUSAL_CONSTANT) REFUSAL_COUNT };

/* These take any number. */
const char *refusal_code(unsigned refusal);
const char *refusal_reason(unsigned refusal);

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

/* Sorts by address. */
void plans_sort(struct plan *plans, size_t count);

/* Decides on each of some sorted functions of one module. */
void plans_make(const struct image *image, const struct decoder *decoder, struct plan *plans,
                size_t count);

/* The first of the symbol's spellings that a glob names, or -1. */
int plan_match_symbol(const char *glob, const struct spellings *spellings);

/* Whether it is the half that a compiler split off as cold, which is jumped to and never called. */
bool plan_is_cold_half(const char *symbol);

/* Splits "module+0xOFFSET". False if the word is not of that form. */
bool plan_parse_offset(const char *word, char *module, size_t module_size, uint64_t *offset);
