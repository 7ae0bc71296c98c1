/* Functions built with -finstrument-functions announce their own calls, inlined ones too, so they
 * are counted from that and not patched. The program's own handlers are still called. No malloc. */
#pragma once

#include "preload/hooks/call.h"
#include "tagger/hooks/plan.h"

/* On the cold stack: takes on those of a module's sorted plans that report themselves. */
void instrumented_attach(struct plan *plans, struct rule_hook *hooks, size_t count);

/* On the cold stack, once the module of these hooks is gone. */
void instrumented_detach(const struct rule_hook *hooks);
