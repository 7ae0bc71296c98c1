/* Why a function that a rule names was not hooked. */
#pragma once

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

/* A number that is past the table, from a newer ledger, gives "unknown". */
const char *refusal_code(unsigned refusal);
const char *refusal_reason(unsigned refusal);
