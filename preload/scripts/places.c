#include "preload/scripts/places.h"

#include "preload/state/cold.h"
#include "preload/unwind/modules.h"

/* A digest's high bits choose a slot, which holds its low bits and then the call: 0 for one that is
 * left out. A place that loses its slot to another is just described again. */
enum { SLOT_BITS = 15, CALL_BITS = 22 };
_Static_assert(CALLS_MAX <= 1 << CALL_BITS, "a call fits");

static struct region slots = {.capacity = sizeof(uint64_t) << SLOT_BITS};

void places_forget(void) {
    region_close(&slots);
    region_reach(&slots, slots.capacity);
}

static uint16_t rule_tag_of(const struct script_place *place) {
    struct spellings spellings;
    if (!profiler.rules.count) return TAG_NONE;
    spellings_of_script_function(&spellings, place->function);
    return stacks_rule_tag(&profiler.heap, RULE_TAG_FUNCTION, &spellings);
}

struct question {
    const struct followed *followed;
    const char *frame;
    uint32_t call;
};

static void answer(void *argument) {
    struct question *question = argument;
    struct heap *heap = &profiler.heap;
    struct script_place place;
    question->call = CALL_OWN;
    if (!question->followed->interpreter->describe(question->frame, &place)) return;
    struct call_record call = {
        .line = place.line,
        .file_text = texts_intern(&heap->texts, &heap->ledger, place.file),
        .name_text = texts_intern(&heap->texts, &heap->ledger, place.function),
        .module = modules_meet(question->followed->module),
        .rule_tag = rule_tag_of(&place),
    };
    question->call = call.file_text && call.name_text ? stacks_call(heap, call) : 0;
}

uint32_t places_call(const struct followed *followed, const char *frame) {
    uint64_t digest = followed->interpreter->digest_call(frame);
    _Atomic uint64_t *slot = NULL;
    if (LOAD_ACQUIRE(slots.ready)) {
        slot = (_Atomic uint64_t *)slots.start + (digest >> (64 - SLOT_BITS));
        uint64_t call = LOAD_ACQUIRE(*slot) ^ digest << CALL_BITS;
        if (!(call >> CALL_BITS)) return call ? (uint32_t)call : CALL_OWN;
    }
    struct question question = {followed, frame, 0};
    cold_run(&cold_stack, answer, &question);
    if (slot && question.call)
        STORE_RELEASE(*slot, digest << CALL_BITS | (question.call == CALL_OWN ? 0 : question.call));
    return question.call;
}
