#include "preload/unwind/frame_pointers.h"

#include "preload/cpu/cpu.h"
#include "preload/loader/dynamic.h"
#include "preload/state/cold.h"
#include "preload/unwind/decode.h"
#include "tagger/base/os.h"
#include "tagger/base/tree.h"

enum verdict {
    NO_RETURN,
    AFTER_CALL,
    /* Outside any module, and after no call. A JVM's interpreter returns to such addresses. */
    PERHAPS_GENERATED,
    VERDICT_BITS = 2,
};

/* Each is an address and then its verdict. */
enum { VERDICTS_BITS = 12 };
static _Atomic uintptr_t verdicts[1 << VERDICTS_BITS];

/* A JIT keeps its code together. */
enum { GENERATED_CODE_BYTES = 256 << 20 };

static bool is_code(const struct link_map *module, uintptr_t start, uintptr_t end) {
    struct segments segments = dynamic_segments(module);
    for (const Elf64_Phdr *row = segments.rows; row < segments.rows + segments.count; row++)
        if (row->p_type == PT_LOAD && (row->p_flags & (PF_X | PF_R)) == (PF_X | PF_R) &&
            start >= module->l_addr + row->p_vaddr &&
            end <= module->l_addr + row->p_vaddr + row->p_memsz)
            return true;
    return false;
}

/* If such a function was called, the frame is its own, and those inside it would be skipped. */
static bool has_unwind_information(uintptr_t target) {
    const struct link_map *module = dynamic_module_at((void *)target);
    if (!module || !is_code(module, target, target + CALL_BYTES_MAX) ||
        cpu_is_jump_through_slot((const uint8_t *)target))
        return false;
    uintptr_t function;
    decode_rule(target, &function);
    return function == target;
}

static enum verdict judge(uintptr_t address) {
    uintptr_t start = address - CALL_BYTES_MAX;
    const struct link_map *module = dynamic_module_at((void *)(address - 1));
    if (module ? !is_code(module, start, address)
               : !os_can_read(page_of(start)) || !os_can_read(page_of(address - 1)))
        return NO_RETURN;
    uintptr_t target;
    if (!cpu_follows_call((const uint8_t *)address, &target))
        return module ? NO_RETURN : PERHAPS_GENERATED;
    return target && has_unwind_information(target) ? NO_RETURN : AFTER_CALL;
}

static void add_verdict(void *word) {
    uintptr_t address = *(uintptr_t *)word;
    *(uintptr_t *)word = address << VERDICT_BITS | judge(address);
}

bool frame_pointers_may_return(uintptr_t address, uintptr_t return_address) {
    if (return_address < PAGE_BYTES || return_address >> ADDRESS_BITS) return false;
    _Atomic uintptr_t *slot = &verdicts[hash_word(return_address) >> (64 - VERDICTS_BITS)];
    uintptr_t word = LOAD_RELAXED(*slot);
    if (word >> VERDICT_BITS != return_address) {
        word = return_address;
        cold_run(&cold_stack, add_verdict, &word);
        STORE_RELAXED(*slot, word);
    }
    enum verdict verdict = word % (1 << VERDICT_BITS);
    return verdict == AFTER_CALL ||
           (verdict == PERHAPS_GENERATED && !dynamic_module_at((void *)address) &&
            return_address - address + GENERATED_CODE_BYTES < 2 * (uintptr_t)GENERATED_CODE_BYTES);
}
