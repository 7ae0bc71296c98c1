#include "tagger/format/limits.h"

#include <string.h>

/* Arrays and not pointers, so that loading the library relocates none of them. */
#define CODE(name, code, ...) code,
static const char codes[LIMIT_COUNT][LIMIT_CODE_BYTES] = {LIMITS(CODE)};

#define FITS(name, code, ...) _Static_assert(sizeof(code) <= LIMIT_CODE_BYTES, code " is too long");
LIMITS(FITS)

const char *limit_code(enum limit_id id) {
    return codes[id];
}

enum limit_id limit_of_code(const char *code) {
    enum limit_id id = 0;
    while (id < LIMIT_COUNT && strcmp(codes[id], code) != 0) id++;
    return id;
}

struct limit_effects limit_effects(enum limit_id id) {
#define EFFECTS(name, code, text, ...) {__VA_ARGS__},
    static const struct limit_effects effects[] = {LIMITS(EFFECTS){.unknown = OF_EVERYTHING}};
    return effects[id];
}
