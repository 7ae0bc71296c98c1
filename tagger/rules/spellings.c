#include "tagger/base/text.h"
#include "tagger/rules/rules.h"

#include <libiberty/demangle.h>

static struct text next_spelling(struct spellings *spellings) {
    return text_in(spellings->rows[spellings->count++], sizeof spellings->rows[0]);
}

static void add(struct spellings *spellings, const char *bytes, size_t length) {
    struct text text = next_spelling(spellings);
    text_bytes(&text, bytes, length);
}

static void take_demangled(const char *bytes, size_t length, void *text) {
    text_bytes(text, bytes, length);
}

/* The callback forms of the demanglers use the stack alone. */
static void add_demangled(struct spellings *spellings, const char *symbol, int options,
                          int (*demangle)(const char *, int, demangle_callbackref, void *)) {
    struct text text = next_spelling(spellings);
    if (!demangle(symbol, options, take_demangled, &text)) spellings->count--;
}

void spellings_of_symbol(struct spellings *spellings, const char *symbol) {
    size_t length = strlen(symbol);
    bool mangled = strncmp(symbol, "_Z", 2) == 0;
    bool legacy_rust = mangled && strstr(symbol, "17h");
    spellings_of_name(spellings, symbol);
    if (legacy_rust) add_demangled(spellings, symbol, 0, rust_demangle_callback);
    if (spellings->count > 1) return;
    if (mangled) {
        add_demangled(spellings, symbol, DMGL_ANSI, cplus_demangle_v3_callback);
        add_demangled(spellings, symbol, DMGL_ANSI | DMGL_PARAMS, cplus_demangle_v3_callback);
        return;
    }
    size_t plain = strcspn(symbol, ".@");
    if (plain && plain < length) add(spellings, symbol, plain);
}

void spellings_of_module(struct spellings *spellings, const char *path, const char *name) {
    spellings_of_name(spellings, name);
    add(spellings, base_name(path), strlen(base_name(path)));
}

void spellings_of_script_function(struct spellings *spellings, const char *name) {
    const char *dot = strrchr(name, '.');
    spellings_of_name(spellings, name);
    if (dot) add(spellings, dot + 1, strlen(dot + 1));
}

void spellings_of_name(struct spellings *spellings, const char *name) {
    spellings->count = 0;
    add(spellings, name, strlen(name));
}
