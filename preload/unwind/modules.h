/* The loaded modules that stacks have passed through, and the functions in them that tag rules
 * name. No malloc and no loader lock. Except where it says so, call on the cold stack. */
#pragma once

#include "tagger/format/ledger.h"

#include <link.h>

/* Told, on the cold stack, of each module when it is first met, and once it is unloaded. */
struct module_listener {
    void (*met)(const struct link_map *loaded);
    void (*gone)(const struct link_map *loaded);
};

/* At the start. */
void modules_tell(struct module_listener listener);

/* A relocated module's id in the ledger, made if need be; 0 without room. */
uint16_t modules_meet(const struct link_map *loaded);

/* From any stack: the same, or 0 if it has none yet. */
uint16_t modules_id(const struct link_map *loaded);

/* What the ledger should know of a call at `address`, in the function that starts at `function` (0
 * if unknown). `loaded` is NULL for code outside any module. */
struct call_record modules_describe_call(const struct link_map *loaded, uintptr_t address,
                                         uintptr_t function);

/* Once that call has its id, or 0: keeps its name, if the module's file may vanish. */
void modules_name_call(const struct link_map *loaded, uint32_t call);

/* From any stack: reads the executable's path, and the symbols that function rules need, while the
 * files can still be reached. For the start, when no other thread is loading. */
void modules_read_ahead(void);

/* From any stack: told of each free that was not ordinary. The loader frees its record of a library
 * after unmapping it and before it loads another, whoever called dlclose. */
void modules_notice_free(const void *block);

/* The new ledger knows none of them. */
void modules_after_fork(void);
