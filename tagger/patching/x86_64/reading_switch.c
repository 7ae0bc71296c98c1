/* Whether an indirect jump may lead into the instructions that a patch replaces. */
#include "tagger/patching/x86_64/reading.h"

#include <string.h>

void reading_note_switch(struct reading *reading, const struct instruction *instruction,
                         struct frame_base frame) {
    uint64_t into = instruction->address - reading->plan->function.start;
    if (frame.base == FRAME_BASE_UNKNOWN) frame.offset = 0;
    if (into < JUMP_BYTES) reading->first_frames[into] = frame;
    if (!instruction->is_jump || instruction->target || instruction->datum) return;
    for (unsigned i = 0; i < JUMP_BYTES; i++)
        if (memcmp(&reading->first_frames[i], &frame, sizeof frame) == 0)
            reading->switch_targets |= 1U << i;
}

/* Reads what may be a switch's table: addresses, or 4-byte distances from the table. One that leads
 * to the start and nowhere else in the function is a table of functions. */
static bool table_leads_into_patch(const struct reading *reading, uint64_t table,
                                   size_t row_bytes) {
    const struct image *image = reading->module->image;
    struct function_symbol function = reading->plan->function;
    struct span rows = image_at(image, table, 0);
    bool has_label = false;
    bool has_first = false;
    for (size_t at = 0; at + row_bytes <= rows.size; at += row_bytes) {
        uint64_t target = 0;
        memcpy(&target, rows.bytes + at, row_bytes);
        if (row_bytes < WORD) target = table + (uint64_t)(int64_t)(int32_t)target;
        if (!target || !image_at(image, target, PF_X).size) break;
        uint64_t into = target - function.start;
        has_label |= into && into < function.size;
        has_first |= into < JUMP_BYTES && reading->switch_targets >> into & 1;
    }
    return has_label && has_first;
}

static uint64_t address_in(const struct instruction *instruction, unsigned index) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return instruction->datum ?: (uint64_t)operand->mem.disp.value;
    bool is_number = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !instruction->target;
    return is_number ? operand->imm.value.u : 0;
}

/* A loop around a switch may start so early that a case leads into the patch, with no direct branch
 * to show it. So may a computed goto. */
bool reading_switches_into_patch(const struct reading *reading) {
    const struct inspection *module = reading->module;
    struct function_symbol function = reading->plan->function;
    struct instruction instruction = {.end = function.start};
    while (reading->switch_targets && instruction.end - function.start < function.size &&
           decoder_read(module->decoder, module->image, instruction.end, &instruction)) {
        for (unsigned i = 0; i < instruction.facts.operand_count_visible; i++) {
            uint64_t address = address_in(&instruction, i);
            if (address - function.start - 1 < JUMP_BYTES - 1 ||
                table_leads_into_patch(reading, address, WORD) ||
                (instruction.datum && table_leads_into_patch(reading, address, sizeof(int32_t))))
                return true;
        }
    }
    return false;
}
