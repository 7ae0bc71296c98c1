/* Deciding whether a function can be hooked, and how. The preload and `heaptag functions` both ask
 * here, of the module's file, so they agree. No malloc and no lock; needs some kilobytes of stack.
 */
#pragma once

#include "tagger/patching/cpu.h"
#include "tagger/rules/rules.h"

/* Sorts by address. */
void plans_sort(struct plan *plans, size_t count);

/* Decides on each of some sorted functions of one module. */
void plans_make(const struct image *image, const struct decoder *decoder, struct plan *plans,
                size_t count);

/* Whether it is the half that a compiler split off as cold, which is jumped to and never called. */
bool plan_is_cold_half(const char *symbol);

/* Splits "module+0xOFFSET". False if the word is not of that form. */
bool plan_parse_offset(const char *word, char *module, size_t module_size, uint64_t *offset);
