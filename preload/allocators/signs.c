#include "preload/allocators/signs.h"

#include "preload/loader/dynamic.h"
#include "tagger/base/text.h"

#include <string.h>

const char *const family_names[FAMILY_COUNT] = {"an allocator", "jemalloc", "tcmalloc", "mimalloc"};

/* Each keeps a cache for each thread, empties it in a key's destructor, and gives pages back with
 * madvise. jemalloc's and mimalloc's thread-local variables start with values; tcmalloc's don't,
 * but it calls sbrk. */
bool signs_suggest_allocator(const struct link_map *module) {
    struct segments segments = dynamic_segments(module);
    const Elf64_Phdr *locals = NULL;
    for (size_t i = 0; i < segments.count; i++)
        if (segments.rows[i].p_type == PT_TLS) locals = &segments.rows[i];
    return locals && module != dynamic_libc() && module != dynamic_own_module() &&
           dynamic_needs(module, "madvise") && dynamic_needs(module, "pthread_key_create") &&
           (locals->p_filesz >= sizeof(void *) || dynamic_needs(module, "sbrk") ||
            dynamic_needs(module, "__sbrk"));
}

bool signs_of_prefix(const struct link_map *module) {
    return dynamic_symbol(module, "mi_malloc") || dynamic_symbol(module, "tc_malloc") ||
           dynamic_symbol(module, "je_malloc") || dynamic_symbol(module, "_rjem_malloc");
}

/* A program that only asks an allocator for figures has its name too, but not these. */
static const struct {
    const char *before, *after; /* the word that they share */
    enum family family;
} messages[] = {
    {"<je", ">: ", FAMILY_JEMALLOC},
    {"/tc", ".cc", FAMILY_TCMALLOC},
    {"mi", ": error: ", FAMILY_MIMALLOC},
    {"mi", ": warning: ", FAMILY_MIMALLOC},
};

static unsigned families_in(struct span constants) {
    enum { BEFORE_MAX = 3, AROUND_MAX = 32, WORD = sizeof "malloc" - 1 };
    unsigned families = 0;
    if (constants.size < AROUND_MAX) return 0;
    const char *end = (const char *)constants.bytes + constants.size;
    for (const char *at = (const char *)constants.bytes + BEFORE_MAX;
         (at = memmem(at, (size_t)(end - at), "malloc", WORD)); at += WORD)
        for (size_t i = 0; i < sizeof messages / sizeof *messages; i++) {
            size_t before = strlen(messages[i].before), after = strlen(messages[i].after);
            if (WORD + after <= (size_t)(end - at) &&
                memcmp(at - before, messages[i].before, before) == 0 &&
                memcmp(at + WORD, messages[i].after, after) == 0)
                families |= 1U << messages[i].family;
        }
    return families;
}

unsigned signs_of_families(const struct link_map *module, const struct image *image) {
    struct span constants = image_section_bytes(image, ".rodata");
    unsigned families = families_in(
        constants.size ? constants
                       : (struct span){(const uint8_t *)image->file.bytes, image->file.size});
    /* CPython's copy serves only its objects, which have a setting of their own. */
    if (dynamic_symbol(module, "PyMem_SetAllocator") && !dynamic_symbol(module, "malloc"))
        families &= ~(1U << FAMILY_MIMALLOC);
    return families;
}

bool signs_of_own_library(const struct link_map *module) {
    return glob_matches("lib[jtm][eci]malloc*", base_name(module->l_name));
}
