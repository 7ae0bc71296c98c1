#include "tagger/patching/x86_64/reading.h"

enum { FUNCTION_ALIGNMENT = 16 };

bool inspect_is_entry(struct frame_base frame) {
    return frame.base == DWARF_RSP && frame.offset == WORD;
}

/* The import slot that a branch goes through, itself or by way of the PLT; or 0. */
static uint64_t slot_of(const struct inspection *module, const struct instruction *branch) {
    if (!branch->target) return branch->datum;
    struct instruction first;
    if (!decoder_read(module->decoder, module->image, branch->target, &first)) return 0;
    if (first.facts.mnemonic == ZYDIS_MNEMONIC_ENDBR64 &&
        !decoder_read(module->decoder, module->image, first.end, &first))
        return 0;
    return first.is_jump ? first.datum : 0;
}

static void follow_jump(struct reading *reading, const struct instruction *jump,
                        struct frame_base frame) {
    const struct inspection *module = reading->module;
    for (unsigned i = 0; i < reading->part_count; i++)
        if (jump->target - reading->parts[i].start < reading->parts[i].size) return;
    uint64_t slot = slot_of(module, jump);
    for (unsigned i = 0; i < module->caller_slot_count; i++)
        reading->needs_caller |= slot == module->caller_slots[i];
    /* An indirect jump from within a frame is a switch. */
    if (!jump->target && !inspect_is_entry(frame)) return;
    struct eh_function part;
    if (jump->target && !slot && reading->part_count < PARTS_MAX &&
        eh_frame_find(module->image, jump->target, &part)) {
        reading->parts[reading->part_count].start = part.start;
        reading->parts[reading->part_count++].size = part.size;
    } else {
        reading_pass_on(reading, ARGUMENTS_UNSEEN);
    }
}

/* An instrumented function announces its own address. One that is not may still hold the
 * announcements of those inlined into it. */
static bool may_give_own_address(const struct reading *reading, const struct instruction *load) {
    const Elf64_Shdr *table = reading->module->offset_table;
    uint64_t start = reading->plan->function.start;
    if (load->facts.mnemonic != ZYDIS_MNEMONIC_MOV) return load->datum == start;
    return (table && load->datum - table->sh_addr < table->sh_size) ||
           (load->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            load->operands[1].imm.value.u == start);
}

static void note_own_instruction(struct reading *reading, const struct instruction *instruction) {
    struct plan *plan = reading->plan;
    /* A loop back to the very start would pass for a call at each turn. */
    reading->loops_into_patch |=
        instruction->is_jump && instruction->target == plan->function.start;
    reading->has_own_address |= may_give_own_address(reading, instruction);
    if (!instruction->is_call) return;
    const struct inspection *module = reading->module;
    uint64_t slot = slot_of(module, instruction);
    plan->calls_out |= slot || !instruction->target;
    bool announces =
        slot ? slot == module->instrument_slot
             : instruction->target && instruction->target == module->instrument_function;
    plan->reports_itself |= reading->has_own_address && announces && !plan->is_only_watched;
}

static bool reading_part(struct reading *reading, unsigned index) {
    const struct inspection *module = reading->module;
    uint64_t start = reading->parts[index].start;
    struct eh_function described;
    bool known = eh_frame_find(module->image, start, &described);
    struct instruction instruction;
    for (uint64_t at = start; at - start < reading->parts[index].size; at = instruction.end) {
        if (!decoder_read(module->decoder, module->image, at, &instruction)) return false;
        eh_frame_advance(&described, at);
        struct frame_base frame = described.frame;
        if (!known || at - described.start >= described.size) frame.base = FRAME_BASE_UNKNOWN;
        reading_note_stack_use(reading, &instruction, frame);
        if (instruction.is_jump) follow_jump(reading, &instruction, frame);
        reading_note_switch(reading, &instruction, frame);
        if (index == 0) note_own_instruction(reading, &instruction);
    }
    return true;
}

/* Whether a jump at the start may run on past a short function, into the padding after it. */
static bool is_padded(const struct inspection *module, uint64_t start, uint64_t end) {
    uint64_t boundary = (end + FUNCTION_ALIGNMENT - 1) / FUNCTION_ALIGNMENT * FUNCTION_ALIGNMENT;
    if (start + JUMP_BYTES > boundary) return false;
    struct instruction filler;
    for (uint64_t at = end; at < boundary; at = filler.end) {
        struct eh_function other;
        if (!decoder_read(module->decoder, module->image, at, &filler) ||
            (filler.facts.mnemonic != ZYDIS_MNEMONIC_NOP &&
             filler.facts.mnemonic != ZYDIS_MNEMONIC_INT3) ||
            eh_frame_find(module->image, at, &other))
            return false;
    }
    return true;
}

static enum refusal choose_moved(const struct inspection *module, struct plan *plan) {
    uint64_t start = plan->function.start;
    uint64_t end = start + plan->function.size;
    struct instruction instruction = {.end = start};
    while (instruction.end < start + JUMP_BYTES && instruction.end < end) {
        /* A call would return into the jump, and only a branch can lead on past a return. */
        if (instruction.is_call) return REFUSED_UNMOVABLE;
        if (instruction.ends_flow) return REFUSED_BRANCHED_INTO;
        if (!decoder_read(module->decoder, module->image, instruction.end, &instruction))
            return REFUSED_UNDECODED;
        if (!stub_can_move(&instruction)) return REFUSED_UNMOVABLE;
    }
    plan->moved_bytes = (uint8_t)(instruction.end - start);
    bool fits = plan->moved_bytes >= JUMP_BYTES ||
                (instruction.ends_flow && is_padded(module, start, instruction.end));
    return fits ? REFUSED_NOT : REFUSED_SHORT;
}

enum refusal inspect_function(const struct inspection *module, struct plan *plan) {
    struct reading reading = {
        .module = module,
        .plan = plan,
        .parts = {{plan->function.start, plan->function.size}},
        .part_count = 1,
    };
    plan->argument_bytes = ARGUMENTS_LEAST;
    if (!plan->function.size || !reading_part(&reading, 0)) return REFUSED_UNDECODED;
    if (plan->reports_itself) return REFUSED_NOT;
    for (unsigned i = 1; i < reading.part_count; i++)
        if (!reading_part(&reading, i)) reading_pass_on(&reading, ARGUMENTS_OPEN);
    if (reading.needs_caller && !plan->is_only_watched) return REFUSED_CALLER;
    if (reading.loops_into_patch || reading_switches_into_patch(&reading))
        return REFUSED_BRANCHED_INTO;
    return choose_moved(module, plan);
}
