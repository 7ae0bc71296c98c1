/* Tagging a trace afresh with the profile's rules. It matches symbols as the process does, and no
 * inlined function, so that the same rules give the same tags. */
#pragma once

#include "report/query/profile.h"

/* Records the rules that match nothing in the profile's limits. */
struct retagger *retagger_open(struct profile *profile);
void retagger_close(struct retagger *retagger);

const char *retagger_tag(struct retagger *retagger, const struct cell *cell);

/* Adds the rules of a file, or of text that `source` names. A wrong line is a failure. */
bool rules_add_file(struct rules *rules, const char *path, struct failure *failure);
bool rules_add_text(struct rules *rules, const char *source, const char *text, size_t length,
                    struct failure *failure);
