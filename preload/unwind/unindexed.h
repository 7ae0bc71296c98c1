/* Each loaded module's unwind information that has no index, read from its file when a walk first
 * needs it. No malloc. Call on the cold stack. */
#pragma once

#include "tagger/elf/unindexed.h"

#include <link.h>

/* Good until the next call; or NULL. `has_index` says that its .eh_frame has been searched. */
const struct lone_entry *unindexed_entry_at(const struct link_map *module, uintptr_t address,
                                            bool has_index);

void unindexed_forget(const struct link_map *module);
