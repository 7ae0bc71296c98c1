#include "tagger/elf/identity.h"

#include <string.h>

enum { HASHED_WHOLE_MAX = 1 << 20, FINGERPRINT_BITS = 52 };

static uint64_t aligned(uint64_t size, uint64_t alignment) {
    uint64_t mask = alignment == 8 ? 7 : 3;
    return (size + mask) & ~mask;
}

static struct span build_id_among(const struct image *image, uint64_t offset, uint64_t size,
                                  uint64_t alignment) {
    const uint8_t *notes = image_bytes(image, offset, size);
    for (uint64_t at = 0; notes && at + sizeof(Elf64_Nhdr) < size;) {
        Elf64_Nhdr note;
        memcpy(&note, notes + at, sizeof note);
        uint64_t content = at + aligned(sizeof note + note.n_namesz, alignment);
        if (content + note.n_descsz > size) break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(notes + at + sizeof note, "GNU", sizeof "GNU") == 0)
            return (struct span){notes + content, note.n_descsz};
        at = aligned(content + note.n_descsz, alignment);
    }
    return (struct span){0};
}

/* Sections come first, since a debug file's segments may describe the file that it came from. */
struct span image_build_id(const struct image *image) {
    struct span found = {0};
    for (unsigned i = 0; !found.size && i < image->section_count; i++) {
        const Elf64_Shdr *row = &image->sections[i];
        if (row->sh_type == SHT_NOTE)
            found = build_id_among(image, row->sh_offset, row->sh_size, row->sh_addralign);
    }
    for (unsigned i = 0; !found.size && i < image->segment_count; i++) {
        const Elf64_Phdr *row = &image->segments[i];
        if (row->p_type == PT_NOTE)
            found = build_id_among(image, row->p_offset, row->p_filesz, row->p_align);
    }
    return found;
}

bool image_has_build_id(const struct image *image, struct span build_id) {
    struct span own = image_build_id(image);
    return own.size && own.size == build_id.size &&
           memcmp(own.bytes, build_id.bytes, own.size) == 0;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint64_t mix_bytes(uint64_t hash, const char *bytes, size_t size) {
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = mix(hash, word);
    }
    for (; at < size; at++) hash = mix(hash, (uint8_t)bytes[at]);
    return hash;
}

uint64_t image_fingerprint(const struct image *image, int64_t modified_s) {
    struct mapped_file file = image->file;
    uint64_t hash = mix(0, file.size);
    if (file.size <= HASHED_WHOLE_MAX) {
        hash = mix_bytes(hash, file.bytes, file.size);
    } else {
        size_t end = HASHED_WHOLE_MAX / 8;
        hash = mix_bytes(mix(hash, (uint64_t)modified_s), file.bytes, end);
        hash = mix_bytes(hash, file.bytes + file.size - end, end);
    }
    return mix(hash, 0) >> (64 - FINGERPRINT_BITS) ?: 1;
}

/* zlib's is not inside the program, and liblzma's is not ready before its constructor has run. */
uint32_t image_checksum(const struct image *image) {
    uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++) table[i] = table[i] >> 1 ^ (table[i] & 1) * 0xedb88320U;
    }
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < image->file.size; i++)
        sum = sum >> 8 ^ table[(sum ^ (uint8_t)image->file.bytes[i]) & 0xff];
    return ~sum;
}
