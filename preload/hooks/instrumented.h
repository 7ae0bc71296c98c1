/* Functions built with -finstrument-functions announce their own calls, inlined ones too, so they
 * are counted from that and not patched. The program's own handlers are still called. No malloc. */
#pragma once

#include "preload/hooks/call.h"
#include "tagger/patching/plan.h"

/* On the cold stack: takes on those of a module's sorted plans that report themselves. */
void instrumented_attach(struct plan *plans, struct rule_hook *hooks, size_t count);

/* An executable that defines one of the compiler's two functions takes its calls from heaptag's, so
 * it is patched. On the cold stack, before any module is attached: tells how that went. */
void instrumented_expect(enum announcement what, bool patched);

/* From such a patch, inside a hook's work. */
void instrumented_hear(enum announcement what, uintptr_t function, uintptr_t caller_stack);

/* On the cold stack, once the module of these hooks is gone. */
void instrumented_detach(const struct rule_hook *hooks);
