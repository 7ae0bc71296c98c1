/* A ledger as its own process writes it. Sections only grow and records never move, so readers need
 * no lock. No malloc; growth, new tags and new limits take locks. A forked child must close its
 * parent's ledger without writing to it. */
#pragma once

#include "tagger/base/region.h"
#include "tagger/ledger/view.h"

struct ledger {
    struct ledger_view view;
    struct region header_page;
    struct region sections[SECTION_COUNT];
    struct lock lock;
    _Atomic uint16_t tag_slots[2 * TAGS_MAX]; /* a hash table of the tags' names */
};

uint64_t ledger_file_size(void);

/* Starts a ledger in a file of ledger_file_size() bytes, or in private memory for descriptor -1.
 * Gives 0, or a negative errno with the ledger closed. */
long ledger_open(struct ledger *ledger, int descriptor, uint32_t pid,
                 const struct identity *identity);
void ledger_close(struct ledger *ledger);

/* Copies it into a fresh file and goes on there, at the same addresses. No other thread may be
 * writing to it. */
bool ledger_move(struct ledger *ledger, int descriptor);

/* Backs the first `count` records of a section. If it can't, a limit says so. */
bool ledger_reach(struct ledger *ledger, enum section section, size_t count);

/* For a section with one writer at a time: the index at which `count` more records may be written,
 * or -1; and then making them visible. */
int64_t ledger_next(struct ledger *ledger, enum section section, size_t count);
void ledger_commit(struct ledger *ledger, enum section section, size_t count);

/* The same for one record of a section whose record 0 is reserved: its id, or 0. */
uint32_t ledger_next_id(struct ledger *ledger, enum section section);
void ledger_commit_id(struct ledger *ledger, enum section section, uint32_t id);

/* For a section with many writers, whose record 0 is reserved: a new record's index, or 0. Readers
 * see it at once, so it must mean nothing while it is zero. */
uint32_t ledger_claim(struct ledger *ledger, enum section section);

/* The tag of this name, made if need be; TAG_OVERFLOW when there is no room. A known name takes no
 * lock. */
uint16_t ledger_tag(struct ledger *ledger, const char *name);

/* Records, once, something that limits the profile. The text reads "subject: text" if there is a
 * subject. However many subjects there are, room is kept for every code. */
void ledger_limit(struct ledger *ledger, enum limit_id id, const char *subject, const char *text);

/* Records the limit that explains overflow rows. */
void ledger_note_full(struct ledger *ledger);
