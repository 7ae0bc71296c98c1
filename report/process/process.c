#include "report/process/process.h"

#include <dirent.h>
#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "report/base/files.h"
#include "report/base/format.h"

static FILE *open_file(pid_t tid, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
    return fopen(path, "re");
}

const char *process_status(pid_t tid, const char *key) {
    FILE *file = open_file(tid, "status");
    const char *value = "";
    size_t length = strlen(key), room = 0;
    char *line = NULL;
    while (file && !*value && getline(&line, &room, file) > 0) {
        if (strncmp(line, key, length) != 0 || line[length] != ':') continue;
        line[strcspn(line, "\n")] = '\0';
        value = name_of(line + length + 1 + strspn(line + length + 1, "\t "));
    }
    free(line);
    if (file) fclose(file);
    return value;
}

int64_t process_status_number(pid_t tid, const char *key) {
    return strtoll(process_status(tid, key), NULL, 10);
}

static struct pids list_numbered(const char *folder) {
    struct pids pids = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (parse_pid(entry->d_name)) *array_add(&pids) = parse_pid(entry->d_name);
    if (listing) closedir(listing);
    return pids;
}

struct pids process_threads(pid_t pid) {
    return list_numbered(name_printf("/proc/%d/task", pid));
}

struct pids process_children(pid_t pid) {
    struct pids all = list_numbered("/proc"), children = {0};
    array_each (other, &all)
        if (process_status_number(*other, "PPid") == pid) *array_add(&children) = *other;
    free(all.rows);
    return children;
}

struct process_mappings process_mappings(pid_t tid) {
    struct process_mappings mappings = {0};
    FILE *file = open_file(tid, "maps");
    for (char line[PATH_MAX + 128]; file && fgets(line, sizeof line, file);) {
        struct process_mapping *mapping = array_add(&mappings);
        char *at = line;
        mapping->start = strtoull(at, &at, 16);
        mapping->end = strtoull(at + 1, &at, 16);
        mapping->writable = at[2] == 'w';
        mapping->executable = at[3] == 'x';
        mapping->offset = strtoull(at + 5, &at, 16);
        mapping->inode = strtoull(at + 1 + strcspn(at + 1, " "), &at, 10);
        at[strcspn(at, "\n")] = '\0';
        mapping->path = name_of(at + strspn(at, " "));
    }
    if (file) fclose(file);
    return mappings;
}

const struct process_mapping *process_mapping_at(const struct process_mappings *mappings,
                                                 uint64_t address) {
    array_each (mapping, mappings)
        if (mapping->start <= address && address < mapping->end) return mapping;
    return NULL;
}

bool process_read(pid_t tid, uint64_t address, void *bytes, size_t size) {
    return process_vm_readv(tid, &(struct iovec){bytes, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

bool process_write(pid_t tid, uint64_t address, const void *bytes, size_t size) {
    return process_vm_writev(tid, &(struct iovec){(void *)bytes, size}, 1,
                             &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

static uint64_t spare_code_in(pid_t tid, uint64_t start, size_t size) {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    uint64_t bias = 0, page = (uint64_t)getpagesize();
    if (!process_read(tid, start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    if (header.e_type == ET_DYN) bias = start;
    for (size_t i = 0;
         i < header.e_phnum &&
         process_read(tid, start + header.e_phoff + i * sizeof segment, &segment, sizeof segment);
         i++) {
        uint64_t end = bias + segment.p_vaddr + segment.p_memsz, spare = -end % page;
        if (segment.p_type == PT_LOAD && segment.p_flags == (PF_R | PF_X) && spare >= size)
            return end + spare - size;
    }
    return 0;
}

uint64_t process_spare_code(pid_t tid, const struct process_mappings *mappings, size_t size) {
    char program[PATH_MAX] = "";
    if (readlink(name_printf("/proc/%d/exe", tid), program, sizeof program - 1) < 0) return 0;
    const char *const names[] = {"libc.so.6", "libc-2.", "ld-linux", "ld-2.", lbasename(program)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        array_each (mapping, mappings) {
            if (mapping->offset || !starts_with(lbasename(mapping->path), names[i])) continue;
            uint64_t found = spare_code_in(tid, mapping->start, size);
            const struct process_mapping *code = process_mapping_at(mappings, found);
            /* The file may also be mapped just to be read, and then no code comes next. */
            if (code && code->executable &&
                (code == mapping || (code > mapping && mapping[1].executable)))
                return found;
        }
    return 0;
}

/* The file has the number, six arguments, the stack pointer and the address. */
struct blocked_call process_blocked_call(pid_t tid) {
    struct blocked_call call = {.number = -1};
    char line[256] = "", *at = line;
    FILE *file = open_file(tid, "syscall");
    if (file && fgets(line, sizeof line, file) && *line != 'r') {
        call.number = strtol(line, &at, 10);
        for (size_t i = 0; i < COUNT_OF(call.arguments); i++)
            call.arguments[i] = strtoull(at, &at, 16);
        strtoull(at, &at, 16);
        call.address = strtoull(at, &at, 16);
    }
    if (file) fclose(file);
    return call;
}
