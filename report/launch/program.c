#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "report/base/files.h"
#include "report/launch/launch.h"

/* The kernel's own limits on a "#!" line, and on scripts whose interpreter is a script. */
enum { SCRIPT_LINE_MAX = 256, INTERPRETERS_MAX = 5 };

const char *program_find(const char *name) {
    if (strchr(name, '/')) return name;
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        int length = (int)strcspn(at, ":");
        const char *path = length ? name_printf("%.*s/%s", length, at, name) : name;
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
        at += length;
        if (!*at) return NULL;
    }
}

/* NULL if the file is not a script. */
static const char *interpreter_of(int descriptor) {
    char line[SCRIPT_LINE_MAX + 1] = {0};
    if (pread(descriptor, line, SCRIPT_LINE_MAX, 0) < 0 || !starts_with(line, "#!")) return NULL;
    const char *start = line + 2 + strspn(line + 2, " \t");
    return name_printf("%.*s", (int)strcspn(start, " \t\n"), start);
}

/* What would make the loader distrust its environment, or NULL. */
static const char *privilege_of(const char *path) {
    struct stat status;
    struct statvfs mount;
    if (stat(path, &status) != 0) return NULL;
    if (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID)) return NULL;
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid()) return "is setuid";
    if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) && status.st_gid != getgid())
        return "is setgid";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

static bool has_soname(Elf *elf, const GElf_Phdr *dynamic) {
    Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_SONAME) return true;
    return false;
}

/* The loader itself has no interpreter either, but it does preload. */
static bool is_static(Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP ||
            (segment.p_type == PT_DYNAMIC && has_soname(elf, &segment)))
            return false;
    return true;
}

/* Completes "PROGRAM ...", or is NULL. */
static const char *linking_obstacle(int descriptor) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    const char *obstacle = NULL;
    if (elf_kind(elf) == ELF_K_ELF && is_static(elf))
        obstacle = "is statically linked, so no library can be preloaded into it; profile a "
                   "dynamically linked build";
    else if (elf_kind(elf) == ELF_K_ELF && gelf_getclass(elf) != ELFCLASS64)
        obstacle = "is a 32-bit program, and heaptag's library is 64-bit";
    elf_end(elf);
    return obstacle;
}

bool program_can_be_profiled(const char *name, struct failure *failure) {
    const char *path = program_find(name);
    for (int depth = 0; path && depth < INTERPRETERS_MAX; depth++) {
        const char *interpreter = NULL;
        const char *obstacle = NULL;
        int descriptor = open_regular(path, O_RDONLY, failure);
        if (descriptor >= 0) {
            interpreter = interpreter_of(descriptor);
            obstacle = linking_obstacle(descriptor);
            close(descriptor);
        }
        const char *privilege = interpreter ? NULL : privilege_of(path);
        if (privilege && !obstacle)
            obstacle = name_printf("%s, so the loader ignores LD_PRELOAD; profile a plain copy of "
                                   "it, run as a user with the rights that it needs",
                                   privilege);
        if (obstacle) return fail(failure, "can't profile %s: %s %s", name, path, obstacle);
        path = interpreter;
    }
    return true;
}
