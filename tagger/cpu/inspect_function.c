#include "tagger/cpu/inspect.h"
#include "tagger/cpu/stub.h"

#include <string.h>

enum { DWARF_RBP = 6, DWARF_RSP = 7, WORD = 8, FUNCTION_ALIGNMENT = 16, PARTS_MAX = 8 };
/* No call is worth copying more for. */
enum { ARGUMENTS_MOST = 1 << 20 };

/* A function, and the code that it jumps to: its cold half, and its tail calls. */
struct survey {
    const struct inspection *module;
    struct plan *plan;
    struct {
        uint64_t start;
        uint64_t size;
    } parts[PARTS_MAX];
    unsigned part_count;
    unsigned
        stack_pointers; /* a bit_of each register that was last given an address on the stack */
    struct frame_base first_frames[JUMP_BYTES]; /* where an instruction starts; else zero */
    unsigned switch_targets; /* a bit for each of those that shares an indirect jump's frame */
    bool needs_caller;
    bool loops_into_patch;
    bool has_own_address; /* so far, perhaps */
};

bool inspect_is_entry(struct frame_base frame) {
    return frame.base == DWARF_RSP && frame.offset == WORD;
}

static void pass_on(struct survey *survey, int64_t bytes) {
    if (bytes > ARGUMENTS_MOST) bytes = ARGUMENTS_MOST;
    if (bytes > survey->plan->argument_bytes) survey->plan->argument_bytes = (uint32_t)bytes;
}

/* A bit for each general register, written whole or in its lower half; 0 for any other. */
static unsigned bit_of(ZydisRegister name) {
    if (name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15)
        return 1U << (name - ZYDIS_REGISTER_RAX);
    if (name >= ZYDIS_REGISTER_EAX && name <= ZYDIS_REGISTER_R15D)
        return 1U << (name - ZYDIS_REGISTER_EAX);
    return 0;
}

/* Compilers fold constants into addresses, so `argument.cells[i - 3]` is reached from what looks
 * like a local. An address on the stack is trusted only while it is just copied or handed on. */
static void note_stack_pointers(struct survey *survey, const struct instruction *instruction,
                                ZydisRegister base) {
    const ZydisDecodedOperand *operands = instruction->operands;
    ZydisMnemonic mnemonic = instruction->facts.mnemonic;
    unsigned own = bit_of(base) | bit_of(ZYDIS_REGISTER_RSP);
    unsigned pointers = survey->stack_pointers | own;
    unsigned derived = pointers & ~own;
    bool computes = false;
    bool copies = false;
    for (unsigned i = 0; i < instruction->facts.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            unsigned parts = bit_of(operand->mem.base) | bit_of(operand->mem.index);
            computes |= parts & (operand->mem.index == ZYDIS_REGISTER_NONE ? derived : pointers);
            copies |= mnemonic == ZYDIS_MNEMONIC_LEA && parts & pointers;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            unsigned bit = bit_of(operand->reg.value);
            computes |= mnemonic == ZYDIS_MNEMONIC_ADD && bit & (i ? pointers : derived);
            copies |= mnemonic == ZYDIS_MNEMONIC_MOV && i && bit & pointers;
        }
    }
    if (computes) pass_on(survey, ARGUMENTS_OPEN);
    /* Instructions come in the order of their addresses, and code may follow an epilogue. */
    if (!instruction->facts.operand_count_visible || mnemonic == ZYDIS_MNEMONIC_POP ||
        operands->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return;
    if (copies)
        survey->stack_pointers |= bit_of(operands->reg.value);
    else if (operands->actions == ZYDIS_OPERAND_ACTION_WRITE)
        survey->stack_pointers &= ~bit_of(operands->reg.value);
}

static void note_stack_use(struct survey *survey, const struct instruction *instruction,
                           struct frame_base frame) {
    ZydisMnemonic mnemonic = instruction->facts.mnemonic;
    /* It pops its caller's arguments, and would pop the copy instead. */
    survey->needs_caller |=
        mnemonic == ZYDIS_MNEMONIC_RET && instruction->facts.operand_count_visible;
    if (frame.base != DWARF_RSP && frame.base != DWARF_RBP) {
        pass_on(survey, ARGUMENTS_OPEN);
        return;
    }
    survey->needs_caller |= mnemonic == ZYDIS_MNEMONIC_POP && inspect_is_entry(frame);
    ZydisRegister base = frame.base == DWARF_RSP ? ZYDIS_REGISTER_RSP : ZYDIS_REGISTER_RBP;
    note_stack_pointers(survey, instruction, base);
    for (unsigned i = 0; i < instruction->facts.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.base != base) continue;
        int64_t above = operand->mem.disp.value - frame.offset;
        bool indexed = operand->mem.index != ZYDIS_REGISTER_NONE;
        if (above >= 0 && (indexed || mnemonic == ZYDIS_MNEMONIC_LEA))
            pass_on(survey, above + ARGUMENTS_OPEN);
        else if (above >= 0)
            pass_on(survey, above + operand->size / 8);
        else if (above == -WORD && !indexed && mnemonic == ZYDIS_MNEMONIC_MOV)
            survey->needs_caller = true;
    }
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

static void follow_jump(struct survey *survey, const struct instruction *jump,
                        struct frame_base frame) {
    const struct inspection *module = survey->module;
    for (unsigned i = 0; i < survey->part_count; i++)
        if (jump->target - survey->parts[i].start < survey->parts[i].size) return;
    uint64_t slot = slot_of(module, jump);
    for (unsigned i = 0; i < module->caller_slot_count; i++)
        survey->needs_caller |= slot == module->caller_slots[i];
    /* An indirect jump from within a frame is a switch. */
    if (!jump->target && !inspect_is_entry(frame)) return;
    struct eh_function part;
    if (jump->target && !slot && survey->part_count < PARTS_MAX &&
        eh_frame_find(module->image, jump->target, &part)) {
        survey->parts[survey->part_count].start = part.start;
        survey->parts[survey->part_count++].size = part.size;
    } else {
        pass_on(survey, ARGUMENTS_UNSEEN);
    }
}

/* An instrumented function announces its own address. One that is not may still hold the
 * announcements of those inlined into it. */
static bool may_give_own_address(const struct survey *survey, const struct instruction *load) {
    const Elf64_Shdr *table = survey->module->offset_table;
    uint64_t start = survey->plan->function.start;
    if (load->facts.mnemonic != ZYDIS_MNEMONIC_MOV) return load->datum == start;
    return (table && load->datum - table->sh_addr < table->sh_size) ||
           (load->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            load->operands[1].imm.value.u == start);
}

static void note_own_instruction(struct survey *survey, const struct instruction *instruction) {
    struct plan *plan = survey->plan;
    /* A loop back to the very start would pass for a call at each turn. */
    survey->loops_into_patch |= instruction->is_jump && instruction->target == plan->function.start;
    survey->has_own_address |= may_give_own_address(survey, instruction);
    if (!instruction->is_call) return;
    uint64_t slot = slot_of(survey->module, instruction);
    plan->calls_out |= slot || !instruction->target;
    plan->reports_itself |=
        survey->has_own_address && slot && slot == survey->module->instrument_slot;
}

static void note_switch(struct survey *survey, const struct instruction *instruction,
                        struct frame_base frame) {
    uint64_t into = instruction->address - survey->plan->function.start;
    if (frame.base == FRAME_BASE_UNKNOWN) frame.offset = 0;
    if (into < JUMP_BYTES) survey->first_frames[into] = frame;
    if (!instruction->is_jump || instruction->target || instruction->datum) return;
    for (unsigned i = 0; i < JUMP_BYTES; i++)
        if (memcmp(&survey->first_frames[i], &frame, sizeof frame) == 0)
            survey->switch_targets |= 1U << i;
}

static bool survey_part(struct survey *survey, unsigned index) {
    const struct inspection *module = survey->module;
    uint64_t start = survey->parts[index].start;
    struct eh_function described;
    bool known = eh_frame_find(module->image, start, &described);
    struct instruction instruction;
    for (uint64_t at = start; at - start < survey->parts[index].size; at = instruction.end) {
        if (!decoder_read(module->decoder, module->image, at, &instruction)) return false;
        eh_frame_advance(&described, at);
        struct frame_base frame = described.frame;
        if (!known || at - described.start >= described.size) frame.base = FRAME_BASE_UNKNOWN;
        note_stack_use(survey, &instruction, frame);
        if (instruction.is_jump) follow_jump(survey, &instruction, frame);
        note_switch(survey, &instruction, frame);
        if (index == 0) note_own_instruction(survey, &instruction);
    }
    return true;
}

/* Reads what may be a switch's table: addresses, or 4-byte distances from the table. One that leads
 * to the start and nowhere else in the function is a table of functions. */
static bool table_leads_into_patch(const struct survey *survey, uint64_t table, size_t row_bytes) {
    const struct image *image = survey->module->image;
    struct function_symbol function = survey->plan->function;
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
        has_first |= into < JUMP_BYTES && survey->switch_targets >> into & 1;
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
static bool switches_into_patch(const struct survey *survey) {
    const struct inspection *module = survey->module;
    struct function_symbol function = survey->plan->function;
    struct instruction instruction = {.end = function.start};
    while (survey->switch_targets && instruction.end - function.start < function.size &&
           decoder_read(module->decoder, module->image, instruction.end, &instruction)) {
        for (unsigned i = 0; i < instruction.facts.operand_count_visible; i++) {
            uint64_t address = address_in(&instruction, i);
            if (address - function.start - 1 < JUMP_BYTES - 1 ||
                table_leads_into_patch(survey, address, WORD) ||
                (instruction.datum && table_leads_into_patch(survey, address, sizeof(int32_t))))
                return true;
        }
    }
    return false;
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
    struct survey survey = {
        .module = module,
        .plan = plan,
        .parts = {{plan->function.start, plan->function.size}},
        .part_count = 1,
    };
    plan->argument_bytes = ARGUMENTS_LEAST;
    if (!plan->function.size || !survey_part(&survey, 0)) return REFUSED_UNDECODED;
    if (plan->reports_itself) return REFUSED_NOT;
    for (unsigned i = 1; i < survey.part_count; i++)
        if (!survey_part(&survey, i)) pass_on(&survey, ARGUMENTS_OPEN);
    if (survey.needs_caller) return REFUSED_CALLER;
    if (survey.loops_into_patch || switches_into_patch(&survey)) return REFUSED_BRANCHED_INTO;
    return choose_moved(module, plan);
}
