/* The names of an interpreter's functions and files, each kept once in the ledger. No malloc. The
 * caller keeps other threads out. */
#pragma once

#include "tagger/base/tree.h"
#include "tagger/ledger/ledger.h"

struct texts {
    struct region links;
    uint32_t count;
    tree_link first;
};

/* Forgets any texts from before a fork. */
void texts_open(struct texts *texts);

/* Where the string starts in the ledger's section of texts; 0 without room. */
uint32_t texts_intern(struct texts *texts, struct ledger *ledger, const char *string);
