/* The machine code of a patch. A jump at the function's start leads to its stub, which pushes the
 * hook's address and goes to the trampoline. The stub also holds the instructions that the jump
 * displaced, and goes on from them into the function. No malloc and no lock. */
#pragma once

#include "tagger/elf/hook_plan.h"
#include "tagger/patching/x86_64/decoder.h"

enum { JUMP_BYTES = 5, STUB_REACH = 1 << 30 };

/* It must lie within STUB_REACH of all of its module. */
struct stub {
    uint8_t entry[16];
    uint8_t original[56]; /* calling this is calling the function unhooked */
    uint64_t hook;
    uint64_t trampoline;
    uint64_t return_address; /* of a displaced call */
};

bool stub_can_move(const struct instruction *instruction);

/* Fills in a stub, where it is to run, for a function loaded `bias` above its file's address. */
bool stub_write(struct stub *stub, const struct image *image, const struct decoder *decoder,
                const struct plan *plan, uint64_t bias);

/* Has a written stub go straight to a function of C, whose sixth argument becomes the stub's
 * `original`. Only for a function of at most five, whose callers rely on no spare register. */
void stub_go_straight(struct stub *stub, const void *handler);

/* Fills in a stub for a function that does nothing, which `replacement` stands in for. */
void stub_write_replacement(struct stub *stub, void (*replacement)(void));

/* Whether loaded code is a function that does nothing, with room for a jump. Needs no decoder. */
bool stub_can_replace(const uint8_t *code);

/* Writes the jump, `shift` past the function. Calls nothing, so libc's own code may be unrunnable
 * meanwhile. */
void stub_link(const struct stub *stub, uintptr_t function, uintptr_t shift);
