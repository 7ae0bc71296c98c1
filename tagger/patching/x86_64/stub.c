#include "tagger/patching/x86_64/stub.h"

#include <string.h>

enum {
    JUMP = 0xe9,
    SHORT_JUMP_IF = 0x70,
    LONG_JUMP_IF = 0x80,
    ESCAPE = 0x0f,
    INDIRECT = 0xff,
    JUMP_THROUGH = 0x25, /* after INDIRECT, with a distance from RIP */
    PUSH_FROM = 0x35,
    CALL_TO_JUMP = 0x30, /* flips an indirect call's ModRM to a jump's */
    RETURN = 0xc3,
    WIDE_INTO_HIGH = 0x4c, /* these three, with a distance from RIP, are `lea` into R9 */
    LOAD_ADDRESS = 0x8d,
    INTO_SIXTH_ARGUMENT = 0x0d,
    DISTANCE_BYTES = 4,
};

struct emitter {
    uint8_t *at;
    bool in_reach;
};

static void emit(struct emitter *out, unsigned byte) {
    *out->at++ = (uint8_t)byte;
}

/* Stores the distance from the end of an instruction. */
static void put_distance(struct emitter *out, volatile uint8_t *field, const uint8_t *end,
                         uint64_t target) {
    uint64_t distance = target - (uintptr_t)end;
    out->in_reach &= (int64_t)distance == (int32_t)distance;
    for (unsigned i = 0; i < DISTANCE_BYTES; i++) field[i] = (uint8_t)(distance >> 8 * i);
}

static void emit_reaching(struct emitter *out, unsigned opcode, uint64_t target) {
    emit(out, opcode);
    put_distance(out, out->at, out->at + DISTANCE_BYTES, target);
    out->at += DISTANCE_BYTES;
}

static void emit_through(struct emitter *out, unsigned operation, const uint64_t *word) {
    emit(out, INDIRECT);
    emit_reaching(out, operation, (uintptr_t)word);
}

static bool is_jump_if(const ZydisDecodedInstruction *facts) {
    bool is_short = facts->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
    return (facts->opcode & 0xf0) == (is_short ? SHORT_JUMP_IF : LONG_JUMP_IF);
}

bool stub_can_move(const struct instruction *instruction) {
    const ZydisDecodedInstruction *facts = &instruction->facts;
    const ZydisDecodedOperand *first = &instruction->operands[0];
    if (facts->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return false;
    if (instruction->target)
        return instruction->is_call || instruction->ends_flow || is_jump_if(facts);
    if (facts->attributes & ZYDIS_ATTRIB_IS_RELATIVE && !instruction->datum) return false;
    /* Pushing the return address would move the operand. */
    if (instruction->is_call)
        return first->type != ZYDIS_OPERAND_TYPE_MEMORY || first->mem.base != ZYDIS_REGISTER_RSP;
    /* A thread may wait in a system call, and be cancelled where nothing can unwind it. */
    return facts->mnemonic != ZYDIS_MNEMONIC_SYSCALL && facts->mnemonic != ZYDIS_MNEMONIC_INT3;
}

static void move(struct emitter *out, struct stub *stub, const struct instruction *instruction,
                 uint64_t bias) {
    const ZydisDecodedInstruction *facts = &instruction->facts;
    /* A call becomes a push and a jump. It returns into the function, which unwinders know. */
    if (instruction->is_call) {
        stub->return_address = bias + instruction->end;
        emit_through(out, PUSH_FROM, &stub->return_address);
    }
    if (instruction->target) {
        bool always = instruction->is_call || instruction->ends_flow;
        if (!always) emit(out, ESCAPE);
        emit_reaching(out, always ? JUMP : LONG_JUMP_IF | (facts->opcode & 0x0fU),
                      bias + instruction->target);
        return;
    }
    uint8_t *copy = memcpy(out->at, instruction->bytes, facts->length);
    out->at += facts->length;
    if (instruction->is_call) copy[facts->raw.modrm.offset] ^= CALL_TO_JUMP;
    if (instruction->datum)
        put_distance(out, copy + facts->raw.disp.offset, out->at, bias + instruction->datum);
}

bool stub_write(struct stub *stub, const struct image *image, const struct decoder *decoder,
                const struct plan *plan, uint64_t bias) {
    struct emitter out = {stub->entry, true};
    emit_through(&out, PUSH_FROM, &stub->hook);
    emit_through(&out, JUMP_THROUGH, &stub->trampoline);
    out.at = stub->original;
    uint64_t end = plan->function.start + plan->moved_bytes;
    struct instruction instruction;
    for (uint64_t at = plan->function.start; at < end; at = instruction.end) {
        if (!decoder_read(decoder, image, at, &instruction)) return false;
        move(&out, stub, &instruction, bias);
    }
    emit_reaching(&out, JUMP, bias + end);
    return out.in_reach;
}

void stub_go_straight(struct stub *stub, const void *handler) {
    struct emitter out = {stub->entry, true};
    stub->trampoline = (uintptr_t)handler;
    emit(&out, WIDE_INTO_HIGH);
    emit(&out, LOAD_ADDRESS);
    emit_reaching(&out, INTO_SIXTH_ARGUMENT, (uintptr_t)stub->original);
    emit_through(&out, JUMP_THROUGH, &stub->trampoline);
}

void stub_write_replacement(struct stub *stub, void (*replacement)(void)) {
    stub->trampoline = (uintptr_t)replacement;
    emit_through(&(struct emitter){stub->entry, true}, JUMP_THROUGH, &stub->trampoline);
}

bool stub_can_replace(const uint8_t *code) {
    static const uint8_t marked_return[] = {0xf3, 0x0f, 0x1e, 0xfa, RETURN}; /* with endbr64 */
    static const uint8_t fillers[][4] = {
        {0x66, 0x2e, 0x0f, 0x1f}, {0x66, 0x66, 0x2e, 0x0f}, {0x66, 0x66, 0x66, 0x66},
        {0x90, 0x90, 0x90, 0x90}, {0xcc, 0xcc, 0xcc, 0xcc},
    };
    for (size_t i = 0; *code == RETURN && i < sizeof fillers / sizeof *fillers; i++)
        if (memcmp(code + 1, fillers[i], sizeof *fillers) == 0) return true;
    return memcmp(code, marked_return, sizeof marked_return) == 0;
}

void stub_link(const struct stub *stub, uintptr_t function, uintptr_t shift) {
    emit_reaching(&(struct emitter){(uint8_t *)(function + shift), true}, JUMP,
                  (uintptr_t)stub->entry + shift);
}
