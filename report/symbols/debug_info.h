/* Opening a file's DWARF with libdw, together with the part that dwz moved to a shared file. */
#pragma once

#include <elfutils/libdw.h>

#include "report/symbols/locate.h"

struct debug_info {
    Dwarf *dwarf;              /* NULL if it can't be read */
    const char *trouble;       /* why it can't, or why its functions can't; or NULL */
    struct debug_info *shared; /* dwz's file */
    Elf *elf;
    ARRAY(void *) unpacked;
};

/* For a file that has DWARF. It keeps no descriptor open. */
void debug_info_open(struct debug_info *info, const struct elf_file *file, pid_t seen_as);
void debug_info_close(struct debug_info *info);
