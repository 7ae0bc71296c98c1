#include "tagger/rules/demangle.h"
#include "tagger/rules/rules.h"

/* Holds the rows of one symbol, each with its terminator. It grows in place, so they don't move. */
static struct region memory = {.capacity = 8 * (size_t)DEMANGLED_MAX};

/* Ends the string that was begun at `start`. NULL without memory. */
static const char *finish(struct text *text, size_t start) {
    text_bytes(text, "", 1);
    return text->cut ? NULL : text->start + start;
}

static const char *prefix_of(struct text *text, const char *symbol, size_t length) {
    if (!symbol[length]) return symbol;
    size_t start = text->length;
    text_bytes(text, symbol, length);
    return finish(text, start) ?: symbol;
}

static const char *demangled(struct text *text, const char *symbol, enum name_form form) {
    size_t start = text->length;
    return demangle(text, symbol, form) ? finish(text, start) : NULL;
}

/* Gives the index of the last row. */
static unsigned add(struct spellings *spellings, const char *row) {
    if (row && row != spellings->rows[0]) spellings->rows[spellings->count++] = row;
    return spellings->count - 1;
}

void spellings_of_symbol(struct spellings *spellings, const char *symbol) {
    struct text text = {.region = &memory};
    spellings_of_name(spellings, symbol);
    const char *bare = prefix_of(&text, symbol, symbol_bare_length(symbol));
    const char *brief = demangled(&text, bare, FORM_BRIEF);
    spellings->demangled = brief != NULL;
    if (!brief) brief = prefix_of(&text, symbol, strcspn(symbol, ".@") ?: strlen(symbol));
    spellings->brief = spellings->whole = add(spellings, brief);
    if (!spellings->demangled) {
        add(spellings, bare);
        add(spellings, demangled(&text, bare, FORM_ADA));
    } else if (!symbol_is_rust(bare)) {
        spellings->whole = add(spellings, demangled(&text, bare, FORM_PRINTED));
        /* Only a template's symbol holds its result type. */
        if (strchr(brief, '<'))
            spellings->whole = add(spellings, demangled(&text, bare, FORM_WHOLE));
        if (bare != symbol) add(spellings, demangled(&text, symbol, FORM_WHOLE));
    }
}

/* A name that is one word stands in its symbol as it is. */
bool spellings_may_match(const char *symbol, const char *glob) {
    for (const char *at = glob; *at; at++)
        if (*at != '_' && (unsigned)(*at | ' ') - 'a' >= 26 && (unsigned)*at - '0' >= 10)
            return true;
    return strncmp(symbol, "_Z", 2) != 0 || strstr(symbol, glob);
}

void spellings_of_module(struct spellings *spellings, const char *path, const char *name) {
    spellings_of_name(spellings, name);
    add(spellings, base_name(path));
}

void spellings_of_script_function(struct spellings *spellings, const char *name) {
    const char *dot = strrchr(name, '.');
    spellings_of_name(spellings, name);
    if (dot) add(spellings, dot + 1);
}

void spellings_of_name(struct spellings *spellings, const char *name) {
    *spellings = (struct spellings){.count = 1, .rows = {name}};
}

int spellings_match(const struct spellings *spellings, const char *glob) {
    for (unsigned i = 0; i < spellings->count; i++)
        if (glob_matches(glob, spellings->rows[i]) || strcmp(glob, spellings->rows[i]) == 0)
            return (int)i;
    return -1;
}
