/* Decoding a whole module would take a second for a large one. So its bytes are searched for what
 * could be a branch into a patch, and only the functions around those are decoded. */
#include "tagger/patching/x86_64/inspect.h"
#include "tagger/patching/x86_64/stub.h"

#include <string.h>

enum { SHORT_REACH = 130, FILTER_BITS = 1 << 16 };

struct search {
    const struct inspection *module;
    struct plan *plans;
    size_t count;
    uint64_t decoded_start; /* the function that was decoded last */
    uint64_t decoded_size;
    bool has_avx512;
    uint8_t filter[FILTER_BITS / 8]; /* by an address's low bits: whether a patch may cover it */
};

static bool is_patched(const struct plan *plan) {
    return !plan->refusal && !plan->reports_itself;
}

/* The first plan whose patch would cover the address, other than as its first byte; or the count.
 */
static size_t covering(const struct search *search, uint64_t address) {
    if (!(search->filter[address % FILTER_BITS / 8] >> address % 8 & 1)) return search->count;
    size_t low = 0;
    for (size_t high = search->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (search->plans[middle].function.start + JUMP_BYTES <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < search->count && search->plans[low].function.start < address ? low : search->count;
}

static void refuse_covering(struct search *search, uint64_t address, enum refusal refusal) {
    for (size_t i = covering(search, address);
         i < search->count && search->plans[i].function.start < address; i++)
        if (is_patched(&search->plans[i])) search->plans[i].refusal = refusal;
}

static bool decode_range(struct search *search, uint64_t start, uint64_t size) {
    const struct inspection *module = search->module;
    struct instruction instruction;
    for (uint64_t at = start; at - start < size; at = instruction.end) {
        if (!decoder_read(module->decoder, module->image, at, &instruction)) return false;
        if (instruction.target) refuse_covering(search, instruction.target, REFUSED_BRANCHED_INTO);
        search->has_avx512 |= instruction.facts.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    }
    return true;
}

/* False if the instructions around the address can't be told apart. */
static bool decode_around(struct search *search, uint64_t address) {
    if (address - search->decoded_start < search->decoded_size) return true;
    struct eh_function function;
    if (!eh_frame_find(search->module->image, address, &function) ||
        !decode_range(search, function.start, function.size))
        return false;
    search->decoded_start = function.start;
    search->decoded_size = function.size;
    return true;
}

static void suspect(struct search *search, uint64_t address, uint64_t target) {
    if (covering(search, target) < search->count && !decode_around(search, address))
        refuse_covering(search, target, REFUSED_BRANCHED_INTO);
}

static void search_far_branches(struct search *search, uint64_t start, struct span code) {
    for (size_t i = 1; i + JUMP_BYTES <= code.size; i++) {
        const uint8_t *at = code.bytes + i;
        int32_t distance;
        memcpy(&distance, at + 1, sizeof distance);
        if ((*at | 1) == 0xe9 || (at[-1] == 0x0f && *at >> 4 == 8))
            suspect(search, start + i, start + i + JUMP_BYTES + (uint64_t)(int64_t)distance);
        else if (*at == 0x62 && (at[1] & 0x0f) == 1 && at[2] & 4 && !search->has_avx512)
            decode_around(search, start + i);
    }
}

static void search_short_branches(struct search *search, const struct plan *plan) {
    uint64_t start = plan->function.start;
    for (uint64_t at = start - SHORT_REACH; at != start + JUMP_BYTES + SHORT_REACH; at++) {
        if (at - start < plan->function.size) continue;
        struct span code = image_at(search->module->image, at, PF_X);
        if (code.size >= 2 &&
            (*code.bytes == 0xeb || *code.bytes >> 4 == 7 || *code.bytes >> 2 == 0xe0 >> 2))
            suspect(search, at, at + 2 + (uint64_t)(int64_t)(int8_t)code.bytes[1]);
    }
}

static void note_other_entry(void *search, struct function_symbol function) {
    refuse_covering(search, function.start, REFUSED_SHORT);
}

static void note_label(void *search, struct function_symbol label) {
    refuse_covering(search, label.start, REFUSED_BRANCHED_INTO);
}

void inspect_module(const struct inspection *module, struct plan *plans, size_t count) {
    const struct image *image = module->image;
    struct search search = {.module = module, .plans = plans, .count = count};
    for (size_t i = 0; i < count; i++)
        for (uint64_t into = 1; into < JUMP_BYTES && is_patched(&plans[i]); into++) {
            uint64_t address = plans[i].function.start + into;
            search.filter[address % FILTER_BITS / 8] |= (uint8_t)(1 << address % 8);
        }
    image_each_function(image, note_other_entry, &search);
    image_each_pointer(image, note_label, &search);
    for (size_t i = 0; i < count; i++) {
        if (!is_patched(&plans[i])) continue;
        decode_range(&search, plans[i].function.start, plans[i].function.size);
        search_short_branches(&search, &plans[i]);
    }
    for (unsigned i = 0; i < image->segment_count; i++) {
        uint64_t start = image->segments[i].p_vaddr;
        if (image->segments[i].p_type == PT_LOAD)
            search_far_branches(&search, start, image_at(image, start, PF_X));
    }
    for (size_t i = 0; i < count; i++)
        plans[i].spares_extended = search.has_avx512 && !plans[i].calls_out;
}

static void cross_off(void *address, struct function_symbol pointer) {
    if (pointer.start == *(uint64_t *)address) *(uint64_t *)address = 0;
}

bool inspect_may_refer_to(const struct image *image, uint64_t address) {
    for (unsigned i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD) continue;
        struct span bytes = image_at(image, segment->p_vaddr, 0);
        bool is_fixed = ((const Elf64_Ehdr *)image->file.bytes)->e_type == ET_EXEC;
        for (size_t at = 0; at + sizeof(int32_t) <= bytes.size; at++) {
            int32_t word;
            memcpy(&word, bytes.bytes + at, sizeof word);
            int64_t distance = (int64_t)(address - segment->p_vaddr - at);
            if (is_fixed && (uint32_t)word == address) return true;
            if (segment->p_flags & PF_X &&
                (word == distance - (int64_t)sizeof word ||
                 (bytes.bytes[at] == 0xeb && (int8_t)bytes.bytes[at + 1] == distance - 2)))
                return true;
        }
    }
    image_each_pointer(image, cross_off, &address);
    return !address;
}
