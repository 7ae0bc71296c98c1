#include "report/symbols/locate.h"

#include <dirent.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/symbols/held.h"
#include "tagger/base/text.h"
#include "tagger/elf/identity.h"

enum { BUILD_ID_MAX = 64, FOLDERS_OPEN_MAX = 16 };

static const char deleted[] = " (deleted)";

static bool elf_file_open(struct elf_file *file, const char *path, struct stat *status,
                          struct failure *failure) {
    *file = (struct elf_file){0};
    int descriptor = open_regular(path, O_RDONLY, failure);
    if (descriptor < 0) return false;
    struct mapping mapping = {0};
    if (fstat(descriptor, status) == 0 && mapping_open(&mapping, descriptor, PROT_READ))
        *file = (struct elf_file){name_of(path), .device = status->st_dev, .inode = status->st_ino};
    close(descriptor);
    if (image_open(&file->image, (struct mapped_file){mapping.bytes, mapping.size}) ||
        file->image.section_count)
        return true;
    elf_file_close(file);
    return fail(failure, "%s: not a valid ELF file", path);
}

void elf_file_close(struct elf_file *file) {
    os_unmap_file(file->image.file);
    *file = (struct elf_file){0};
}

bool elf_file_has_dwarf(const struct elf_file *file) {
    return image_section_bytes(&file->image, ".debug_info").size ||
           image_section_bytes(&file->image, ".zdebug_info").size;
}

/* Debug files */

struct debug_search {
    const struct debug_query *query;
    pid_t seen_as;
    struct elf_file *best;
};

static bool take_debug_file(void *context, const char *path) {
    struct debug_search *search = context;
    struct elf_file file;
    struct stat status;
    if (access(path, F_OK) != 0 || !elf_file_open(&file, path, &status, &(struct failure){0}))
        return false;
    /* What dwz takes out of several files may be strings alone. */
    bool whole = elf_file_has_dwarf(&file) || !file.image.segment_count;
    bool better =
        whole || !search->best->path ||
        (image_section(&file.image, ".symtab") && !image_section(&search->best->image, ".symtab"));
    if (!better || !debug_query_fits(search->query, &file.image)) {
        elf_file_close(&file);
        return false;
    }
    elf_file_close(search->best);
    *search->best = file;
    return whole;
}

static bool take_debug_file_under_roots(void *context, const char *path) {
    const struct debug_search *search = context;
    return locate_under_roots(path, search->seen_as, take_debug_file, context);
}

/* Every file below the folders that the user named, by its build ID. */
static ARRAY(char *) indexed;
static struct map index_by_id;

static uint64_t key_of_id(struct span id) {
    uint64_t key = 0;
    for (size_t i = 0; i < id.size; i++) key = key_join(key, id.bytes[i]);
    return key;
}

static int index_file(const char *path, const struct stat *seen __attribute__((unused)), int kind,
                      struct FTW *where __attribute__((unused))) {
    struct elf_file file;
    struct stat status;
    if (kind != FTW_F || !elf_file_open(&file, path, &status, &(struct failure){0})) return 0;
    char **slot = array_keyed(&indexed, &index_by_id, key_of_id(image_build_id(&file.image)));
    if (!*slot || elf_file_has_dwarf(&file)) {
        free(*slot);
        *slot = xstrdup(path);
    }
    elf_file_close(&file);
    return 0;
}

static bool take_from_index(struct debug_search *search) {
    static bool made;
    char *folders = xstrdup(made ? "" : getenv("HEAPTAG_DEBUG_DIR") ?: "");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));)
        if (*folder) nftw(name_printf("%s/.", folder), index_file, FOLDERS_OPEN_MAX, FTW_PHYS);
    free(folders);
    made = true;
    uint32_t found = map_get(&index_by_id, key_of_id(search->query->build_id));
    return found && take_debug_file(search, indexed.rows[found - 1]);
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* libdw asks the servers, through libdebuginfod, and leaves what they send in the cache. */
static bool fetch(struct span id) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    if (!variable("DEBUGINFOD_URLS")) return false;
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = session ? dwfl_report_module(session, "", 0, 1) : NULL;
    char *path = NULL;
    int descriptor = module && dwfl_module_report_build_id(module, id.bytes, id.size, 0) == 0
                         ? dwfl_standard_find_debuginfo(module, NULL, "", 0, NULL, NULL, 0, &path)
                         : -1;
    if (descriptor >= 0) close(descriptor);
    free(path);
    dwfl_end(session);
    return descriptor >= 0;
}

bool locate_debug_file(struct elf_file *file, const struct debug_query *query, pid_t seen_as) {
    *file = (struct elf_file){0};
    struct debug_search search = {query, seen_as, file};
    char folders[4 * PATH_MAX];
    debug_folders_list(folders, sizeof folders, variable);
    if (debug_paths_each(query, folders, take_debug_file_under_roots, &search)) return true;
    if (query->build_id.size && !take_debug_file_under_roots(&search, query->path) &&
        !take_from_index(&search) && fetch(query->build_id))
        debug_paths_each(query, folders, take_debug_file, &search);
    return file->path != NULL;
}

struct image locate_symbols_for_rules(const struct image *image, const char *path) {
    char folders[4 * PATH_MAX];
    debug_folders_list(folders, sizeof folders, variable);
    char *real = lrealpath(path);
    struct image symbols = debug_symbols_suit_hooks(image)
                               ? debug_symbols_open(image, real, folders)
                               : (struct image){0};
    free(real);
    return symbols;
}

/* A module's own file */

struct module_search {
    const struct module *module;
    const struct trace *trace;
    const char *path;
    struct span build_id;
    struct elf_file *file;
    bool other_build;
    struct failure failure;
};

static bool is_the_build(const struct module_search *search, const struct stat *status) {
    const struct image *image = &search->file->image;
    if (search->build_id.size) return image_has_build_id(image, search->build_id);
    if (search->module->fingerprint)
        return image_fingerprint(image, status->st_mtime) == search->module->fingerprint;
    /* The trace has nothing to know it by, so it must at least be older than the process. */
    int64_t modified_us = status->st_mtim.tv_sec * 1000000 + status->st_mtim.tv_nsec / 1000;
    return !*search->module->build_id && !image_build_id(image).size &&
           modified_us <= search->trace->header.start_unix_us;
}

static bool take_module(void *context, const char *path) {
    struct module_search *search = context;
    struct stat status;
    if (!elf_file_open(search->file, path, &status, &search->failure)) return false;
    if (is_the_build(search, &status)) return true;
    search->other_build = true;
    elf_file_close(search->file);
    return false;
}

/* Only root may open map_files. The process's own user still reaches its executable, and any file
 * that it holds open, as it usually does a memfd. */
static bool take_what_is_mapped(struct module_search *search) {
    const char *process = name_printf("/proc/%d", search->trace->seen_as);
    if (take_module(search, name_printf("%s/exe", process))) return true;
    bool taken = false;
    for (const char *const *kind = (const char *const[]){"map_files", "fd", NULL}; *kind; kind++) {
        DIR *listing = taken ? NULL : opendir(name_printf("%s/%s", process, *kind));
        for (const struct dirent *entry; listing && !taken && (entry = readdir(listing));) {
            char target[PATH_MAX] = "";
            if (readlinkat(dirfd(listing), entry->d_name, target, sizeof target - 1) > 0 &&
                *target == '/' && (ends_with(target, deleted) || strcmp(*kind, "fd") != 0))
                taken = take_module(search, name_printf("%s/%s/%s", process, *kind, entry->d_name));
        }
        if (listing) closedir(listing);
    }
    return taken;
}

static struct span parse_build_id(const char *hex, uint8_t bytes[BUILD_ID_MAX]) {
    size_t size = strlen(hex) / 2;
    if (size > BUILD_ID_MAX || strspn(hex, "0123456789abcdefABCDEF") != strlen(hex)) size = 0;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return (struct span){bytes, size};
}

static struct limit explain(const struct module_search *search) {
    const struct module *module = search->module;
    enum limit_id id = search->other_build ? LIMIT_BUILD_ID_MISMATCH : LIMIT_MODULE_MISSING;
    const char *sign = *module->build_id ? "is not the file that ran (its build ID differs)"
                       : module->fingerprint
                           ? "is not the file that ran (its content or date differs)"
                           : "has no build ID, and is newer than the run";
    return (struct limit){id, name_of(limit_code(id)),
                          search->other_build ? name_printf("%s %s, so its functions have no names",
                                                            search->path, sign)
                                              : name_printf("the functions of %s have no names: %s",
                                                            module->name, search->failure.text)};
}

bool locate_module(struct elf_file *file, const struct module *module, const struct trace *trace,
                   struct limit *why) {
    uint8_t bytes[BUILD_ID_MAX];
    size_t length = strlen(module->path) - (ends_with(module->path, deleted) ? strlen(deleted) : 0);
    struct module_search search = {module, trace, name_printf("%.*s", (int)length, module->path),
                                   parse_build_id(module->build_id, bytes), .file = file};
    if (locate_under_roots(search.path, trace->seen_as, take_module, &search)) return true;
    *why = explain(&search);
    if (held_each(search.path, take_module, &search)) return true;
    if (!search.build_id.size && !module->fingerprint) return false;
    if (trace->seen_as && take_what_is_mapped(&search)) return true;

    struct debug_query query = {.path = search.path, .build_id = search.build_id};
    if (search.build_id.size) return locate_debug_file(file, &query, trace->seen_as);
    char folders[4 * PATH_MAX];
    debug_folders_list(folders, sizeof folders, variable);
    return debug_paths_each(&query, folders, take_module, &search);
}
