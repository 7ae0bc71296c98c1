/* One call of a function that rules name: what it opens, and closes again. Safe wherever the
 * functions of time/scopes.h are. */
#pragma once

#include "preload/cpu/cpu.h"
#include "preload/time/scopes.h"
#include "tagger/base/atomic.h"
#include "tagger/rules/rules.h"

#define RULE_BIT(kind) (1U << (kind))

enum { HOOK_SCOPES_MAX = 5 };

enum announcement { ANNOUNCES_NOTHING, ANNOUNCES_ENTRY, ANNOUNCES_EXIT, ANNOUNCEMENTS };

struct rule_hook {
    struct hook_route route;
    uintptr_t function;
    uint32_t argument_bytes;
    uint32_t note;  /* see notes.h */
    uint32_t kinds; /* a RULE_BIT for each */
    bool reports_itself;
    uint8_t announces; /* for a program's own half of -finstrument-functions, which no rule names */
    /* The hook's first call fills in the fields below, and then sets this with release order. */
    _Atomic bool fired;
    uint8_t entry_count;
    entry_id entries[HOOK_SCOPES_MAX]; /* the outermost first */
    entry_id request_name;
};

struct open_call {
    request_id request;
    scope_token scopes[HOOK_SCOPES_MAX];
    uint8_t scope_count;
    bool ends_frame;
};

/* `stack` is as for scopes_enter. False if there will be nothing to close. */
bool call_open(struct rule_hook *hook, struct open_call *call, uintptr_t stack);
void call_close(const struct open_call *call, bool returned);

/* For a call that can't be timed. */
void call_count(struct rule_hook *hook);

/* Tail calls that come round to the same function would pile up frames without end. */
ALWAYS_INLINE bool call_is_tail_loop(const struct trampoline_frame *frame) {
    for (const struct trampoline_frame *caller = trampoline_tail_caller(frame); UNLIKELY(caller);
         caller = trampoline_tail_caller(caller))
        if (caller->hook == frame->hook) return true;
    return false;
}

/* Brackets the work done for a hook, so that the functions which it calls pass unseen. False, with
 * nothing to end, inside such work or heaptag's own, or with no ledger. */
bool call_work_begin(const void *frame);
void call_work_end(void);
