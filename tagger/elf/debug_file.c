#include "tagger/elf/debug_file.h"

#include "tagger/base/os.h"
#include "tagger/base/text.h"
#include "tagger/elf/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

void debug_folders_list(char *folders, size_t size, const char *(*variable)(const char *name)) {
    static const char *const places[][2] = {{"HEAPTAG_DEBUG_DIR", ":"},
                                            {"DEBUGINFOD_CACHE_PATH", ":"},
                                            {"XDG_CACHE_HOME", "/debuginfod_client:"},
                                            {"HOME", "/.cache/debuginfod_client:"},
                                            {"HOME", "/.debuginfod_client_cache:"}};
    struct text text = text_in(folders, size);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *value = variable(places[i][0]);
        if (!value) continue;
        text_add(&text, value);
        text_add(&text, places[i][1]);
    }
    text_add(&text, "/usr/lib/debug");
}

struct debug_query debug_query_of(const struct image *image, const char *path) {
    struct debug_query query = {.path = path, .build_id = image_build_id(image)};
    struct span link = image_section_bytes(image, ".gnu_debuglink");
    if (link.size > sizeof query.checksum &&
        memchr(link.bytes, '\0', link.size - sizeof query.checksum)) {
        query.link = (const char *)link.bytes;
        memcpy(&query.checksum, link.bytes + link.size - sizeof query.checksum,
               sizeof query.checksum);
    }
    return query;
}

bool debug_query_fits(const struct debug_query *query, const struct image *candidate) {
    if (query->build_id.size) return image_has_build_id(candidate, query->build_id);
    return query->link && image_checksum(candidate) == query->checksum;
}

/* In a pattern, %p is the file's path, %d its folder, %n its name and %l the name of its link; %i
 * is its build ID, and %j the same with a slash after two digits. False if a part is not known. */
static bool expand(struct text *text, const char *pattern, const struct debug_query *query) {
    struct span id = query->build_id;
    const char *name = base_name(query->path);
    for (; *pattern; pattern++) {
        int part = *pattern == '%' ? *++pattern : '\0';
        if ((part == 'l' && !query->link) || ((part == 'i' || part == 'j') && !id.size))
            return false;
        if (!part) text_bytes(text, pattern, 1);
        if (part == 'p') text_add(text, query->path);
        if (part == 'd') text_bytes(text, query->path, (size_t)(name - query->path));
        if (part == 'n') text_add(text, name);
        if (part == 'l') text_add(text, query->link);
        if (part == 'i' || part == 'j') {
            text_hex(text, id.bytes, 1);
            text_add(text, part == 'j' ? "/" : "");
            text_hex(text, id.bytes + 1, id.size - 1);
        }
    }
    return !text->cut;
}

struct offering {
    const struct debug_query *query;
    bool (*take)(void *context, const char *path);
    void *context;
};

static bool offer(const struct offering *offering, const char *folder, size_t length,
                  const char *const *patterns) {
    for (; *patterns; patterns++) {
        char path[PATH_MAX];
        struct text text = TEXT_IN(path);
        text_bytes(&text, folder, length);
        if (expand(&text, *patterns, offering->query) && offering->take(offering->context, path))
            return true;
    }
    return false;
}

static bool is_absent(const char *folder, size_t length) {
    char path[PATH_MAX];
    struct text text = TEXT_IN(path);
    struct stat status;
    text_bytes(&text, folder, length);
    return OS_CALL(SYS_newfstatat, AT_FDCWD, path, &status, 0) == -ENOENT;
}

/* With `only_here`, the taker looks under no other root, so an absent folder is passed over. */
static bool offer_all(struct offering offering, const char *folders, bool only_here) {
    static const char *const beside[] = {"%d%l", "%d.debug/%l", "%p.debug", NULL};
    static const char *const inside[] = {"/.build-id/%j.debug",
                                         "/usr/lib/debug/.build-id/%j.debug",
                                         "/%i/debuginfo",
                                         "/%i/executable",
                                         "%d%l",
                                         "%p.debug",
                                         "%p",
                                         "/%l",
                                         "/%n.debug",
                                         "/%n",
                                         NULL};
    if (offer(&offering, "", 0, beside)) return true;
    for (const char *folder = folders; *folder; folder += *folder == ':') {
        size_t length = strcspn(folder, ":");
        if (length && !(only_here && is_absent(folder, length)) &&
            offer(&offering, folder, length, inside))
            return true;
        folder += length;
    }
    return false;
}

bool debug_paths_each(const struct debug_query *query, const char *folders,
                      bool (*take)(void *context, const char *path), void *context) {
    return offer_all((struct offering){query, take, context}, folders, false);
}

struct symbols_search {
    struct debug_query query;
    struct image found;
};

static bool take_if_it_has_symbols(void *context, const char *path) {
    struct symbols_search *search = context;
    struct mapped_file file;
    struct image image;
    if (os_map_file(path, &file) < 0) return false;
    image_open(&image, file);
    if (!image_section_bytes(&image, ".symtab").size || !debug_query_fits(&search->query, &image)) {
        os_unmap_file(file);
        return false;
    }
    search->found = image;
    return true;
}

struct image debug_symbols_open(const struct image *image, const char *path, const char *folders) {
    if (image_section_bytes(image, ".symtab").size) return (struct image){0};
    struct symbols_search search = {.query = debug_query_of(image, path)};
    return offer_all((struct offering){&search.query, take_if_it_has_symbols, &search}, folders,
                     true)
               ? search.found
               : debug_symbols_unpack(image);
}

bool debug_symbols_suit_hooks(const struct image *image) {
    return !image_function(image, "gnu_get_libc_version").start &&
           !image_function(image, "_dl_rtld_di_serinfo").start;
}
