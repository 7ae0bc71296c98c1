/* Finding the file that a module was loaded from, and its debug file. A file is taken only if it is
 * of the build that ran, wherever it lies and whatever it is called. */
#pragma once

#include "report/model/trace.h"
#include "tagger/elf/debug_file.h"

struct elf_file {
    const char *path; /* NULL if there is none */
    struct image image;
    dev_t device;
    ino_t inode;
};

void elf_file_close(struct elf_file *file);
bool elf_file_has_dwarf(const struct elf_file *file);

/* For the whole command. Folders of debug files are in HEAPTAG_DEBUG_DIR, where a program that
 * `run` starts finds them too. */
bool locate_add_sysroot(const char *folder, struct failure *failure);
bool locate_add_debug_folder(const char *folder, struct failure *failure);

/* Offers the paths that an absolute one of a process may have here, until one is taken: under each
 * sysroot, under the root of the process if `seen_as` is not 0, and as it is. */
bool locate_under_roots(const char *path, pid_t seen_as,
                        bool (*take)(void *context, const char *path), void *context);

/* The module's own file, or else its debug file. If there is neither, `why` says so. */
bool locate_module(struct elf_file *file, const struct module *module, const struct trace *trace,
                   struct limit *why);

/* Prefers one with DWARF to one with only symbols. It asks debuginfod's servers last, and only
 * those of DEBUGINFOD_URLS. */
bool locate_debug_file(struct elf_file *file, const struct debug_query *query, pid_t seen_as);

/* The symbols that a process would add to this file's own for its hooks. See debug_symbols_open. */
struct image locate_symbols_for_rules(const struct image *image, const char *path);
