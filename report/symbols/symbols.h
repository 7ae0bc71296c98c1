/* Names for the calls of one trace: those that it was sealed with, or better ones from this
 * machine's files. Each file is opened, and each call looked up, only when first asked for. Places
 * last until symbols_close; their strings are names (base/names.h). */
#pragma once

#include "report/model/naming.h"
#include "report/model/stacks.h"

/* A function and, where it is known, the line in it. */
struct place {
    const char *function; /* readable; "module+0xSTART" if it has no name */
    const char *symbol;   /* as the file spells it; NULL if it has no name */
    const char *module;
    const char *file; /* NULL if unknown */
    int line;
    bool interpreted;
    bool inlined; /* if so, the next place in memory is the function that it was inlined into */
};

/* A copy that outlasts its trace, as names do. No place follows it in memory. */
const struct place *place_kept(const struct place *place);
/* The same for two places in one function; or, `with_line`, on one line of it. */
uint64_t place_key(const struct place *place, bool with_line);
/* Where a place is, for after its function's name; or NULL where that name says it all. */
const char *whereabouts(const struct place *place, bool with_line);

struct symbols;

/* Files that can't be used are recorded in `limits`. The arguments must outlive the result. */
struct symbols *symbols_open(const struct trace *trace, const struct stacks *stacks,
                             struct limits *limits);
void symbols_close(struct symbols *symbols);

/* The function that made a call, by its symbol alone. This never loads DWARF. */
const struct place *symbols_function(struct symbols *symbols, uint32_t call);
/* The places of a call, innermost first; the last is the one that is not inlined. */
const struct place *symbols_places(struct symbols *symbols, uint32_t call);

/* These two are valid until the next call here. The first has every symbol of a call, and is NULL
 * if nothing is known. The second is all that is known, or NULL unless that is more than the trace
 * holds. */
const struct call_naming *symbols_naming(struct symbols *symbols, uint32_t call);
const struct call_naming *symbols_news(struct symbols *symbols, uint32_t call);
