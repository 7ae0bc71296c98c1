/* The rules language: parsing, and which tag a function, library or thread earns.
 * Nothing here calls malloc, and all but spellings_of_symbol is safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RULES_MAX = 1024, RULE_WORD_MAX = 255, RULES_FILE_MAX = 1 << 20 };

enum rule_kind {
    RULE_TAG_FUNCTION,
    RULE_TAG_LIBRARY,
    RULE_TAG_THREAD,
    RULE_WRAPPER,
    RULE_HOSTCALL,
    RULE_ENDPOINT,
    RULE_TIMER,
    RULE_SPAN,
    RULE_PHASE,
    RULE_FRAME,
    RULE_REQUEST,
    RULE_ALLOCATOR, /* its word is a prefix, which may be empty */
    RULE_SUPPRESS,
};

struct rule {
    enum rule_kind kind;
    char tag[RULE_WORD_MAX + 1]; /* empty but for the tag kinds */
    char glob[RULE_WORD_MAX + 1];
};

/* Whether only the command applies it, so that the process can't tell if it matched. */
static inline bool rule_is_for_answers(uint32_t kind) {
    return kind == RULE_WRAPPER || kind == RULE_SUPPRESS;
}

/* Half a megabyte: not for the stack. Starts zeroed. */
struct rules {
    unsigned count;
    struct rule rows[RULES_MAX];
};

struct rules_error {
    unsigned line; /* from 1; 0 when the fault is the whole text's */
    char text[200];
};

/* Adds the rules of a file's text. A wrong line is skipped; the result is then false, and `error`
 * describes the first one. */
bool rules_parse(struct rules *rules, const char *text, size_t length, struct rules_error *error);

/* The rule as a line of a rules file. */
void rule_describe(const struct rule *rule, char *buffer, size_t size);

/* The frames and requests that are built in, which a rule names with an @. */
enum boundary {
    BOUNDARY_NONE,
    BOUNDARY_HTTP,
    BOUNDARY_FASTCGI,
    BOUNDARY_SWAP,
    BOUNDARY_POLL,
    BOUNDARY_COUNT
};
enum boundary rule_boundary(const struct rule *rule);

bool rules_have(const struct rules *rules, enum rule_kind kind);

/* The ways that a rule may spell a symbol: as it is; without a suffix that the compiler added, such
 * as ".part.0"; demangled, with and without its parameters; and as a report prints it. */
struct spellings {
    unsigned count;
    const char *rows[5];   /* the first is the name as it is */
    unsigned brief, whole; /* the rows that name a hook: without its parameters, and with them */
    bool demangled;
};

/* The rows last until the next call. One thread at a time may call it, as demangle.h says. */
void spellings_of_symbol(struct spellings *spellings, const char *symbol);
/* False where it is plain without demangling, which is slow, that no spelling matches. */
bool spellings_may_match(const char *symbol, const char *glob);
/* A module's file name ("libz.so.1") and its name ("libz"). */
void spellings_of_module(struct spellings *spellings, const char *path, const char *name);
/* An interpreted function's qualified name ("Cart.add") and its own ("add"). */
void spellings_of_script_function(struct spellings *spellings, const char *name);
void spellings_of_name(struct spellings *spellings, const char *name);

/* The first row that a rule's word matches, or -1. A name may be pasted in as it is, with its
 * brackets. */
int spellings_match(const struct spellings *spellings, const char *glob);

/* The index of the first rule of this kind, at or after `from`, that matches; or -1. */
int rules_find(const struct rules *rules, enum rule_kind kind, const struct spellings *spellings,
               int from);

/* The same for `tag` rules that name a function by its start, as "libz+0x4a2c0". */
int rules_find_by_start(const struct rules *rules, const char *module, uint64_t start, int from);
