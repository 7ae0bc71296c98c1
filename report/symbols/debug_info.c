#include "report/symbols/debug_info.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* ELFCOMPRESS_ZSTD, which elf.h has from glibc 2.37. */
enum { COMPRESSED_WITH_ZSTD = 2 };

/* libelf reads zstd only from 0.189, and only if it was built to. Gives NULL, or why not. */
static const char *unpack_zstd(struct debug_info *info, Elf_Scn *section, GElf_Shdr *header,
                               size_t size) {
    Elf_Data *data = elf_getdata(section, NULL);
    void *bytes = data && data->d_size > sizeof(Elf64_Chdr) ? malloc(size) : NULL;
    if (!bytes) return "a compressed section is damaged";
    *array_add(&info->unpacked) = bytes;
    size_t result = ZSTD_decompress(bytes, size, (char *)data->d_buf + sizeof(Elf64_Chdr),
                                    data->d_size - sizeof(Elf64_Chdr));
    if (result != size) return "a section that is compressed with zstd is damaged";
    /* Which of the two libdw reads depends on its version. */
    Elf_Data *views[] = {data, elf_rawdata(section, NULL)};
    for (size_t i = 0; i < COUNT_OF(views) && views[i]; i++) {
        views[i]->d_buf = bytes;
        views[i]->d_size = size;
        views[i]->d_type = ELF_T_BYTE;
    }
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    header->sh_size = size;
    return gelf_update_shdr(section, header) ? NULL : elf_errmsg(-1);
}

static bool is_about_variables(const char *section) {
    return starts_with(section, ".debug_loc") || starts_with(section, ".debug_mac");
}

/* libdw would pass over a section that it can't unpack, without a word. It would also unpack those
 * that names have no use for, which are a third of the whole, so they lose their names here. */
static const char *unpack_sections(struct debug_info *info) {
    size_t names = 0;
    elf_getshdrstrndx(info->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(info->elf, section));) {
        GElf_Shdr header;
        GElf_Chdr packing;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED)) continue;
        if (is_about_variables(elf_strptr(info->elf, names, header.sh_name) ?: "")) {
            header.sh_name = 0;
            gelf_update_shdr(section, &header);
            continue;
        }
        if (!gelf_getchdr(section, &packing)) return elf_errmsg(-1);
        if (elf_compress(section, 0, 0) >= 0) continue;
        if (packing.ch_type != COMPRESSED_WITH_ZSTD) return elf_errmsg(-1);
        const char *trouble = unpack_zstd(info, section, &header, packing.ch_size);
        if (trouble) return trouble;
    }
    return NULL;
}

static void open_alone(struct debug_info *info, const struct elf_file *file) {
    *info = (struct debug_info){0};
    struct failure failure = {"the file changed while it was being read"};
    struct stat status;
    int descriptor = open_regular(file->path, O_RDONLY, &failure);
    if (descriptor < 0 || fstat(descriptor, &status) != 0 || status.st_dev != file->device ||
        status.st_ino != file->inode) {
        info->trouble = failure.text;
    } else {
        elf_version(EV_CURRENT);
        info->elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
        info->trouble = info->elf ? unpack_sections(info) : elf_errmsg(-1);
    }
    if (!info->trouble) info->dwarf = dwarf_begin_elf(info->elf, DWARF_C_READ, NULL);
    if (!info->trouble && !info->dwarf) info->trouble = dwarf_errmsg(-1);
    if (info->elf) elf_cntl(info->elf, ELF_C_FDREAD);
    if (descriptor >= 0) close(descriptor);
}

/* libdw would take any file at the link's path, of whatever build. */
static void open_shared(struct debug_info *info, const struct elf_file *file, pid_t seen_as) {
    const char *link;
    const void *id;
    ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &link, &id);
    if (id_size <= 0) return;
    char *real = lrealpath(file->path);
    struct debug_query query = {
        .path =
            *link == '/' ? link : name_printf("%.*s%s", (int)(lbasename(real) - real), real, link),
        .build_id = {id, (size_t)id_size}};
    free(real);
    struct elf_file shared;
    if (!locate_debug_file(&shared, &query, seen_as)) {
        info->trouble = name_printf("the file that it shares with others, %s, is missing", link);
        return;
    }
    info->shared = xmalloc(sizeof *info->shared);
    open_alone(info->shared, &shared);
    elf_file_close(&shared);
    info->trouble = info->shared->trouble;
    if (info->shared->dwarf) dwarf_setalt(info->dwarf, info->shared->dwarf);
}

void debug_info_open(struct debug_info *info, const struct elf_file *file, pid_t seen_as) {
    open_alone(info, file);
    if (info->dwarf) open_shared(info, file, seen_as);
}

static void close_alone(struct debug_info *info) {
    dwarf_end(info->dwarf);
    elf_end(info->elf);
    array_each (bytes, &info->unpacked) free(*bytes);
    free(info->unpacked.rows);
}

void debug_info_close(struct debug_info *info) {
    close_alone(info);
    if (info->shared) close_alone(info->shared);
    free(info->shared);
}
