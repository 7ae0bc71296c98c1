/* Which of a module's functions the rules name, and what they are to be called. No malloc. Call on
 * the cold stack. */
#pragma once

#include "tagger/format/ledger.h"
#include "tagger/patching/plan.h"

/* Whether any rule names a function to hook. */
bool match_any_rules(void);

struct matches {
    struct plan *plans; /* by address, one to each; good until the next match_module */
    size_t count;
};

struct matches match_module(const struct image *image, const struct image *debug,
                            const struct module_record *facts);

/* A RULE_BIT for each kind of rule that named it. */
uint32_t match_kinds(const struct plan *plan);

void match_name(const struct plan *plan, char name[NAME_MAX_BYTES + 1]);
