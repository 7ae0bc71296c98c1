/* How much of its caller's stack a function may read. */
#include "tagger/patching/x86_64/reading.h"

/* The most bytes of stack arguments that a hook will copy. */
enum { ARGUMENTS_MOST = 1 << 20 };

void reading_pass_on(struct reading *reading, int64_t bytes) {
    if (bytes > ARGUMENTS_MOST) bytes = ARGUMENTS_MOST;
    if (bytes > reading->plan->argument_bytes) reading->plan->argument_bytes = (uint32_t)bytes;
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
static void note_stack_pointers(struct reading *reading, const struct instruction *instruction,
                                ZydisRegister base) {
    const ZydisDecodedOperand *operands = instruction->operands;
    ZydisMnemonic mnemonic = instruction->facts.mnemonic;
    unsigned own = bit_of(base) | bit_of(ZYDIS_REGISTER_RSP);
    unsigned pointers = reading->stack_pointers | own;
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
    if (computes) reading_pass_on(reading, ARGUMENTS_OPEN);
    /* Instructions come in the order of their addresses, and code may follow an epilogue. */
    if (!instruction->facts.operand_count_visible || mnemonic == ZYDIS_MNEMONIC_POP ||
        operands->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return;
    if (copies)
        reading->stack_pointers |= bit_of(operands->reg.value);
    else if (operands->actions == ZYDIS_OPERAND_ACTION_WRITE)
        reading->stack_pointers &= ~bit_of(operands->reg.value);
}

void reading_note_stack_use(struct reading *reading, const struct instruction *instruction,
                            struct frame_base frame) {
    ZydisMnemonic mnemonic = instruction->facts.mnemonic;
    /* A function that pops its own arguments would pop the trampoline's copy, and not its caller's.
     */
    reading->needs_caller |=
        mnemonic == ZYDIS_MNEMONIC_RET && instruction->facts.operand_count_visible;
    if (frame.base != DWARF_RSP && frame.base != DWARF_RBP) {
        reading_pass_on(reading, ARGUMENTS_OPEN);
        return;
    }
    reading->needs_caller |= mnemonic == ZYDIS_MNEMONIC_POP && inspect_is_entry(frame);
    ZydisRegister base = frame.base == DWARF_RSP ? ZYDIS_REGISTER_RSP : ZYDIS_REGISTER_RBP;
    note_stack_pointers(reading, instruction, base);
    for (unsigned i = 0; i < instruction->facts.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.base != base) continue;
        int64_t above = operand->mem.disp.value - frame.offset;
        bool indexed = operand->mem.index != ZYDIS_REGISTER_NONE;
        if (above >= 0 && (indexed || mnemonic == ZYDIS_MNEMONIC_LEA))
            reading_pass_on(reading, above + ARGUMENTS_OPEN);
        else if (above >= 0)
            reading_pass_on(reading, above + operand->size / 8);
        else if (above == -WORD && !indexed && mnemonic == ZYDIS_MNEMONIC_MOV)
            reading->needs_caller = true;
    }
}
