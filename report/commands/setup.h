/* The options of the commands that set a program up to be profiled. Settings go straight into our
 * own environment, over any that were there. */
#pragma once

#include "report/commands/command.h"
#include "tagger/rules/settings.h"

/* The first member of such a command's options. */
struct setup {
    const char *allocator; /* a library, or NULL for the program's own */
};

/* The flag at an index: one for each setting, --rule and --allocator, then `last`, then NULL. */
const struct flag *setup_flag(size_t index, const struct flag *last);

/* Checks the settings in the environment, and their rules. Leaves `out` NULL if nobody chose it. */
bool setup_read(struct settings *settings, struct failure *failure);

/* For HEAPTAG_RUN. */
const char *setup_run_id(void);
