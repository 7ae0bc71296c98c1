/* Deciding on the functions of a damaged file, under the sanitizers. */
#include <stdlib.h>
#include <string.h>

#include "tagger/patching/plan.h"
#include "tests/support/harness.h"

enum { PLANS_MAX = 64, ROUNDS = 1500, BYTES_DAMAGED = 60 };

struct gathered {
    struct plan plans[PLANS_MAX];
    size_t count;
};

static void gather(void *context, struct function_symbol function) {
    struct gathered *gathered = context;
    if (gathered->count < PLANS_MAX)
        gathered->plans[gathered->count++] = (struct plan){.function = function};
}

/* How many can be patched. Each of those must lie in code that the file has. */
static size_t count_patchable(struct mapped_file file) {
    struct image image;
    if (!image_open(&image, file)) return 0;
    struct gathered gathered = {0};
    struct decoder decoder;
    cr_assert(decoder_open(&decoder, ZydisDecoderInit, ZydisDecoderDecodeFull));
    image_each_function(&image, gather, &gathered);
    plans_sort(gathered.plans, gathered.count);
    plans_make(&image, &decoder, gathered.plans, gathered.count);
    size_t patchable = 0;
    for (const struct plan *plan = gathered.plans; plan < gathered.plans + gathered.count; plan++) {
        if (plan->refusal) continue;
        cr_assert(plan->moved_bytes && image_at(&image, plan->function.start, PF_X).size);
        patchable++;
    }
    return patchable;
}

Test(images, a_damaged_or_cut_file_is_never_read_out_of_bounds, .timeout = 60) {
    struct mapped_file whole;
    cr_assert_eq(os_map_file(needs_library("libunwind-ptrace.so.0"), &whole), 0);
    cr_assert_gt(count_patchable(whole), 0);
    unsigned seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        size_t size = round % 10 ? whole.size : (size_t)rand_r(&seed) % whole.size + 1;
        char *bytes = memcpy(malloc(size), whole.bytes, size);
        /* Most of the file is padding. */
        for (int tries = 0, damaged = 0; tries < 10000 && damaged < round % BYTES_DAMAGED;
             tries++) {
            char *byte = &bytes[(size_t)rand_r(&seed) % size];
            if (!*byte) continue;
            *byte = (char)rand_r(&seed);
            damaged++;
        }
        count_patchable((struct mapped_file){bytes, size});
        free(bytes);
    }
    os_unmap_file(whole);
}
