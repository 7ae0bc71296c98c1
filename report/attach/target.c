#include "report/attach/target.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/attach/courier.h"
#include "report/base/files.h"
#include "report/process/transfers.h"

/* Modules */

static const struct target *opening;

/* The path may mean another file here, or a newer one. Only root may open map_files; anyone else
 * gets a file that has been replaced from the process's memory. */
static int find_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
                     char **path, Elf **elf) {
    const struct process_mapping *mapping = process_mapping_at(&opening->mappings, start);
    if (mapping && mapping->inode) {
        const char *const tried[] = {
            name_printf("/proc/%d/map_files/%lx-%lx", opening->pid, mapping->start, mapping->end),
            name_printf("/proc/%d/root%s", opening->pid, name)};
        for (size_t i = 0; i < COUNT_OF(tried); i++) {
            struct failure ignored;
            int descriptor = open_regular(tried[i], O_RDONLY, &ignored);
            if (descriptor >= 0) return descriptor;
        }
    }
    return dwfl_linux_proc_find_elf(module, data, name, start, path, elf);
}

static int
no_debug_file(Dwfl_Module *module __attribute__((unused)), void **data __attribute__((unused)),
              const char *name __attribute__((unused)), Dwarf_Addr start __attribute__((unused)),
              const char *file __attribute__((unused)), const char *link __attribute__((unused)),
              GElf_Word checksum __attribute__((unused)), char **path __attribute__((unused))) {
    return -1;
}

const struct process_mapping *library_mapping(const struct process_mappings *mappings) {
    array_each (mapping, mappings)
        if (!mapping->offset && starts_with(lbasename(mapping->path), "libheaptag.so"))
            return mapping;
    return NULL;
}

/* The file may also be mapped just to be read, as heaptag and other readers of symbols do. */
static Dwfl_Module *module_named(const struct target *target, const char *first,
                                 const char *second) {
    array_each (mapping, &target->mappings) {
        const char *name = lbasename(mapping->path);
        if ((mapping->executable || mapping->writable) &&
            (starts_with(name, first) || starts_with(name, second)))
            return dwfl_addrmodule(target->modules, mapping->start);
    }
    return NULL;
}

static bool is_file_head(const struct process_mapping *mapping) {
    return !mapping->offset && !mapping->executable && !mapping->writable;
}

/* libdw's own listing would join a module to such a mapping of its file just below it, and so
 * misplace every symbol. The vdso's name is the one by which libdw reads it from memory. */
static void report_modules(struct target *target) {
    const struct process_mapping *first = NULL, *last = NULL;
    array_each (mapping, &target->mappings) {
        if (strcmp(mapping->path, "[vdso]") == 0)
            dwfl_report_module(target->modules, name_printf("[vdso: %d]", target->pid),
                               mapping->start, mapping->end);
        if (!mapping->inode || *mapping->path != '/') continue;
        bool goes_on = first && mapping->inode == first->inode && mapping->path == first->path &&
                       !(last == first && is_file_head(first) && is_file_head(mapping));
        if (first && !goes_on)
            dwfl_report_module(target->modules, first->path, first->start, last->end);
        if (!goes_on) first = mapping;
        last = mapping;
    }
    if (first) dwfl_report_module(target->modules, first->path, first->start, last->end);
}

bool target_refresh(struct target *target) {
    opening = target;
    free(target->mappings.rows);
    target->mappings = process_mappings(target->pid);
    dwfl_report_begin(target->modules);
    report_modules(target);
    dwfl_report_end(target->modules, NULL, NULL);
    const struct process_mapping *library = library_mapping(&target->mappings);
    target->heaptag = library ? dwfl_addrmodule(target->modules, library->start) : NULL;
    target->libc = module_named(target, "libc.so.6", "libc-2.");
    target->threads_library = module_named(target, "libpthread.so.0", "libpthread-2.");
    target->loader = module_named(target, "ld-linux", "ld-2.");
    target->vdso = module_named(target, "[vdso]", "[vdso]");
    /* Reading these takes time, which must not fall while a thread is stopped. */
    array_each (mapping, &target->mappings) {
        Dwarf_Addr bias;
        Dwfl_Module *module =
            mapping->executable ? dwfl_addrmodule(target->modules, mapping->start) : NULL;
        if (module) dwfl_module_eh_cfi(module, &bias);
    }
    return target->mappings.count != 0;
}

bool library_is_mapped_whole(const struct process_mappings *mappings) {
    const struct process_mapping *first = library_mapping(mappings);
    array_each (mapping, mappings)
        if (first && mapping->path == first->path && mapping->writable) return true;
    return false;
}

/* Symbols */

static struct code_range find_symbol(Dwfl_Module *module, const char *wanted) {
    size_t length = strlen(wanted);
    for (int i = module ? dwfl_module_getsymtab(module) : 0; i-- > 1;) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(module, i, &symbol, &address, &section, NULL, NULL);
        if (!name || GELF_ST_BIND(symbol.st_info) == STB_LOCAL) break;
        if (section != SHN_UNDEF && strncmp(name, wanted, length) == 0 &&
            (!name[length] || name[length] == '@'))
            return (struct code_range){address, address + symbol.st_size};
    }
    return (struct code_range){0};
}

static uint64_t find_in_libc(const struct target *target, const char *name) {
    return find_symbol(target->libc, name).start
               ?: find_symbol(target->threads_library, name).start;
}

static void forbid_in(struct target *target, Dwfl_Module *module) {
    static const char *const names[] = {
        "malloc",   "free",           "calloc",        "realloc", "reallocarray",   "memalign",
        "valloc",   "posix_memalign", "aligned_alloc", "pvalloc", "malloc_trim",    "malloc_info",
        "mallinfo", "mallinfo2",      "malloc_stats",  "mallopt", "mallctl",        "fork",
        "exit",     "pthread_create", "dlopen",        "dlclose", "dl_iterate_phdr"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        *array_add(&target->forbidden) = find_symbol(module, names[i]);
}

/* The inner functions of glibc's allocator have no names, and some are reached by a jump. But they
 * lie together with its exported ones, between the nearest exports of other files. */
static struct code_range span_of_allocator(const struct target *target) {
    struct code_range inner = {UINT64_MAX, 0}, outer = {0, UINT64_MAX};
    for (const char *const *name =
             (const char *const[]){"malloc", "free", "calloc", "realloc", "memalign",
                                   "posix_memalign", "malloc_trim", NULL};
         *name; name++) {
        struct code_range function = find_symbol(target->libc, *name);
        if (function.start < inner.start) inner.start = function.start;
        if (function.end > inner.end) inner.end = function.end;
    }
    for (int i = dwfl_module_getsymtab(target->libc); i-- > 1;) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(target->libc, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || GELF_ST_BIND(symbol.st_info) == STB_LOCAL || strstr(name, "all") ||
            strstr(name, "free") || strstr(name, "align"))
            continue;
        if (address + symbol.st_size <= inner.start && address + symbol.st_size > outer.start)
            outer.start = address + symbol.st_size;
        if (address >= inner.end && address < outer.end) outer.end = address;
    }
    return outer;
}

static void find_allocator(struct target *target) {
    *array_add(&target->forbidden) = span_of_allocator(target);
    Dwfl_Module *last = NULL;
    struct stat program = {0};
    stat(name_printf("/proc/%d/exe", target->pid), &program);
    forbid_in(target, target->libc);
    array_each (mapping, &target->mappings) {
        Dwfl_Module *module =
            mapping->executable ? dwfl_addrmodule(target->modules, mapping->start) : NULL;
        if (!module || module == last || module == target->libc || module == target->loader ||
            module == target->heaptag)
            continue;
        last = module;
        if (!find_symbol(module, "malloc").start) continue;
        forbid_in(target, module);
        if (mapping->inode == program.st_ino)
            target->allocator_is_linked_in = true;
        else
            target->allocator = module;
    }
}

/* glibc doesn't say where in its state the lock is. But it is the first of the only recursive
 * mutexes there that lie side by side. */
static uint64_t find_loader_lock(const struct target *target) {
    struct code_range state = find_symbol(target->loader, "_rtld_global");
    pthread_mutex_t pair[2];
    for (uint64_t at = state.start; at + sizeof pair <= state.end; at += sizeof at)
        if (process_read(target->pid, at, pair, sizeof pair) &&
            pair[0].__data.__kind == PTHREAD_MUTEX_RECURSIVE && !pair[0].__data.__list.__next &&
            pair[1].__data.__kind == PTHREAD_MUTEX_RECURSIVE && !pair[1].__data.__list.__next &&
            !pair[0].__data.__list.__prev && !pair[1].__data.__list.__prev)
            return at;
    return 0;
}

size_t spare_code_bytes(void) {
    return courier_code().size + sizeof(long) + TRANSFER_CODE_BYTES;
}

static bool find_needs(struct target *target, struct failure *failure) {
    target->errno_location = find_in_libc(target, "__errno_location");
    target->dlopen = find_symbol(target->libc, "dlopen").start;
    target->dlerror = find_symbol(target->libc, "dlerror").start;
    target->dlopen_is_private = !target->dlopen;
    if (!target->dlopen) target->dlopen = find_symbol(target->libc, "__libc_dlopen_mode").start;
    target->timed_lock = find_in_libc(target, "pthread_mutex_timedlock");
    target->unlock = find_symbol(target->threads_library, "pthread_mutex_unlock").start
                         ?: find_symbol(target->libc, "pthread_mutex_unlock").start;
    target->loader_lock = find_loader_lock(target);
    const struct process_mapping *code = process_mapping_at(&target->mappings, target->dlopen);
    if (!target->errno_location || !code || !code->executable || !target->loader_lock)
        return fail(failure,
                    "its libc is not one that heaptag knows; start it with `heaptag run` instead");
    target->spare_code = process_spare_code(target->pid, &target->mappings, spare_code_bytes());
    target->loader_state =
        find_symbol(target->loader, "_r_debug").start + offsetof(struct r_debug, r_state);
    uint64_t pending = find_symbol(target->libc, "__libc_dlerror_result").start;
    target->pending_error_offset = pending ? pending - find_symbol(target->libc, "errno").start : 0;
    find_allocator(target);
    return target->spare_code ||
           fail(failure, "its code has no room for a way in; start it with `heaptag run` instead");
}

static const char *describe_foreign(const struct target *target) {
    array_each (mapping, &target->mappings)
        if (strstr(lbasename(mapping->path), "musl"))
            return "it runs on musl, and heaptag needs glibc; profile a build for glibc";
    return "it is statically linked or has no glibc, so no library can be loaded into it; profile "
           "a "
           "build that is linked dynamically with glibc";
}

static bool is_for_this_processor(Dwfl_Module *module) {
    Dwarf_Addr bias;
    Elf *elf = dwfl_module_getelf(module, &bias);
    return !elf || gelf_getclass(elf) == ELFCLASS64;
}

bool target_open(struct target *target, pid_t pid, struct failure *failure) {
    static const Dwfl_Callbacks callbacks = {.find_elf = find_file,
                                             .find_debuginfo = no_debug_file};
    *target = (struct target){.pid = pid};
    const char *state = process_status(pid, "State");
    if (!*state || *state == 'Z') return fail(failure, "there is no such process");
    if (process_status_number(pid, "Tgid") != pid)
        return fail(failure, "that is a thread of process %s", process_status(pid, "Tgid"));
    const char *obstacle = tracee_obstacle(pid);
    /* A scope of 1 still allows the tracer that a process has named. */
    if (obstacle && !process_read(pid, 1, &(char){0}, 1) && errno == EPERM)
        return failed(failure, obstacle);
    if (obstacle && process_status_number(pid, "TracerPid")) return failed(failure, obstacle);

    target->modules = dwfl_begin(&callbacks);
    if (!target->modules || !target_refresh(target))
        return failed(failure, obstacle ?: "its mappings can't be read");
    if (!target->libc || !target->loader) return failed(failure, describe_foreign(target));
    if (!is_for_this_processor(target->libc))
        return fail(failure, "it is a 32-bit program, and heaptag profiles 64-bit ones");
    dwfl_linux_proc_attach(target->modules, pid, true);
    target_refresh(target);
    obstacle = seccomp_obstacle(pid);
    return obstacle ? failed(failure, obstacle) : find_needs(target, failure);
}

void target_close(struct target *target) {
    dwfl_end(target->modules);
    free(target->mappings.rows);
    free(target->forbidden.rows);
}
