/* Decoding x86-64 instructions with Zydis. Whoever has the library hands in its functions, since
 * the preload links it only when a rule needs it. No malloc and no lock. */
#pragma once

#include "tagger/elf/image.h"

#include <Zydis/Zydis.h>

enum { DECODER_MACHINE = EM_X86_64 };

/* The names of the two functions that decoder_open takes. */
#define DECODER_INIT "ZydisDecoderInit"
#define DECODER_DECODE "ZydisDecoderDecodeFull"

struct decoder {
    ZydisDecoder zydis;
    __typeof__(&ZydisDecoderDecodeFull) decode;
};

bool decoder_open(struct decoder *decoder, __typeof__(&ZydisDecoderInit) init,
                  __typeof__(&ZydisDecoderDecodeFull) decode);

struct instruction {
    uint64_t address;
    uint64_t end;
    const uint8_t *bytes;
    uint64_t target; /* of a direct jump or call; else 0 */
    uint64_t datum;  /* the address that it gives relative to RIP; else 0 */
    bool is_call;
    bool is_jump;   /* conditional or not */
    bool ends_flow; /* the next instruction is not reached from it */
    ZydisDecodedInstruction facts;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* False where the image has no instruction. */
bool decoder_read(const struct decoder *decoder, const struct image *image, uint64_t address,
                  struct instruction *instruction);
