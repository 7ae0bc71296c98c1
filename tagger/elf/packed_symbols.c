/* .gnu_debugdata, where Fedora and its kin keep a stripped file's other symbols: a small ELF file,
 * compressed with xz. Only liblzma's raw decoder is used. The rest of it computes checksums, by
 * code that a constructor chooses, and the program may allocate before any constructor has run. */
#include "tagger/elf/debug_file.h"

#include <lzma.h>
#include <string.h>

enum { UNPACKED_MAX = 1 << 30, SIZE_HEADER = 16 };

static void *allocate(void *unused __attribute__((unused)), size_t count, size_t size) {
    size_t whole = count * size + SIZE_HEADER;
    size_t *block = os_map(whole);
    if (!block) return NULL;
    *block = whole;
    return (char *)block + SIZE_HEADER;
}

static void release(void *unused __attribute__((unused)), void *block) {
    size_t *header = block ? (size_t *)((char *)block - SIZE_HEADER) : NULL;
    if (header) os_unmap(header, *header);
}

/* Each block is a header whose first byte gives its size, LZMA2 data, padding and a checksum. A
 * zero in place of a header starts the index. */
static lzma_ret decode_blocks(struct span packed, uint8_t *out, size_t room) {
    static const lzma_allocator allocator = {allocate, release, NULL};
    lzma_options_lzma options = {.dict_size = (uint32_t)room};
    const lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    unsigned check = packed.bytes[7] & 15;
    size_t check_size = check ? (size_t)4 << (check - 1) / 3 : 0;
    size_t at = LZMA_STREAM_HEADER_SIZE;
    for (size_t done = 0; at < packed.size && packed.bytes[at];) {
        at += 4 * ((size_t)packed.bytes[at] + 1);
        if (at >= packed.size) return LZMA_DATA_ERROR;
        if (done == room) return LZMA_BUF_ERROR;
        lzma_ret result = lzma_raw_buffer_decode(filters, &allocator, packed.bytes, &at,
                                                 packed.size, out, &done, room);
        if (result != LZMA_OK) return result;
        at = (at + 3) / 4 * 4 + check_size;
    }
    return LZMA_OK;
}

struct image debug_symbols_unpack(const struct image *image) {
    static const char magic[] = "\xfd"
                                "7zXZ";
    struct span packed = image_section_bytes(image, ".gnu_debugdata");
    if (packed.size <= LZMA_STREAM_HEADER_SIZE || memcmp(packed.bytes, magic, sizeof magic) != 0)
        return (struct image){0};
    lzma_ret result = LZMA_BUF_ERROR;
    for (size_t room = whole_pages(8 * packed.size);
         result == LZMA_BUF_ERROR && room <= UNPACKED_MAX; room *= 4) {
        struct mapped_file file = {os_map(room), room};
        if (!file.bytes) break;
        result = decode_blocks(packed, (uint8_t *)file.bytes, room);
        struct image unpacked;
        image_open(&unpacked, file);
        if (result == LZMA_OK) return unpacked;
        os_unmap_file(file);
    }
    return (struct image){0};
}
