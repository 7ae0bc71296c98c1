#include "tagger/patching/x86_64/decoder.h"

bool decoder_open(struct decoder *decoder, __typeof__(&ZydisDecoderInit) init,
                  __typeof__(&ZydisDecoderDecodeFull) decode) {
    bool ready =
        init && decode &&
        ZYAN_SUCCESS(init(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64));
    decoder->decode = ready ? decode : NULL;
    return ready;
}

bool decoder_read(const struct decoder *decoder, const struct image *image, uint64_t address,
                  struct instruction *instruction) {
    struct span code = image_at(image, address, PF_X);
    const ZydisDecodedInstruction *facts = &instruction->facts;
    if (!code.size || !ZYAN_SUCCESS(decoder->decode(&decoder->zydis, code.bytes, code.size,
                                                    &instruction->facts, instruction->operands)))
        return false;
    instruction->address = address;
    instruction->end = address + facts->length;
    instruction->bytes = code.bytes;
    instruction->target = instruction->datum = 0;
    for (unsigned i = 0; i < facts->operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
            instruction->target = instruction->end + operand->imm.value.u;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP)
            instruction->datum = instruction->end + (uint64_t)operand->mem.disp.value;
    }
    bool always_jumps = facts->mnemonic == ZYDIS_MNEMONIC_JMP;
    instruction->is_call = facts->mnemonic == ZYDIS_MNEMONIC_CALL;
    instruction->is_jump = always_jumps || (instruction->target && !instruction->is_call);
    instruction->ends_flow = always_jumps || facts->mnemonic == ZYDIS_MNEMONIC_RET ||
                             facts->mnemonic == ZYDIS_MNEMONIC_UD2;
    return true;
}
