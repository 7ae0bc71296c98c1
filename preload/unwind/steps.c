#include "preload/unwind/steps.h"

#include "preload/cpu/cpu.h"
#include "preload/loader/dynamic.h"
#include "preload/state/cold.h"
#include "preload/state/profiler.h"
#include "preload/unwind/modules.h"

enum { FIRST_BITS = 9 };

struct step_table *_Atomic step_table;

/* Holds every size of the table. An outgrown one is kept, since other threads may be reading it. */
static struct region memory = {.capacity =
                                   4 * (size_t)CALLS_MAX * sizeof(struct step) + PAGE_BYTES_MAX};
static size_t memory_used;

static struct step_table *new_table(unsigned bits) {
    size_t size = sizeof(struct step_table) + (sizeof(struct step) << bits);
    if (!region_reach(&memory, memory_used + size)) return NULL;
    struct step_table *table = (struct step_table *)(memory.start + memory_used);
    memory_used += size;
    table->shift = 64 - bits;
    table->mask = ((size_t)1 << bits) - 1;
    return table;
}

bool steps_open(void) {
    region_close(&memory);
    memory_used = 0;
    step_table = new_table(FIRST_BITS);
    return step_table != NULL;
}

static struct step *enter(struct step_table *table, uintptr_t address, uint32_t call,
                          struct frame_rule rule) {
    struct step *step = steps_row(table, address);
    table->used += !LOAD_RELAXED(step->address);
    step->rule = rule;
    STORE_RELAXED(step->address, address);
    STORE_RELEASE(step->call, call);
    return step;
}

static struct step_table *table_with_room(void) {
    struct step_table *old = LOAD_RELAXED(step_table);
    if (old->used <= old->mask / 2) return old;
    struct step_table *table = new_table(64 - old->shift + 1);
    for (size_t i = 0; table && i <= old->mask; i++) {
        const struct step *step = &old->rows[i];
        if (step->call) enter(table, step->address, step->call, step->rule);
    }
    if (table) STORE_RELEASE(step_table, table);
    return table;
}

/* The frame pointer points at a record like a wrapper's. */
static const struct frame_rule by_frame_pointer = {
    .caller_base = BASE_FRAME,
    .caller_offset = sizeof(struct wrapper_frame),
    .return_base = BASE_FRAME,
    .return_offset = offsetof(struct wrapper_frame, return_address),
    .saved_frame_base = BASE_FRAME,
    .saved_frame_offset = offsetof(struct wrapper_frame, frame_pointer),
    .by_frame_pointer = true,
};

struct question {
    uintptr_t address;
    const struct step *answer;
};

static void answer(void *argument) {
    static const struct step no_room = {
        .call = CALL_UNRECORDED,
        .rule = {.caller_base = BASE_NONE, .return_base = BASE_NONE},
    };
    struct question *question = argument;
    uintptr_t address = question->address;
    struct step_table *table = table_with_room();
    question->answer = table ? steps_row(table, address) : &no_room;
    if (!table || question->answer->call) return;

    const struct link_map *module = dynamic_module_at((void *)address);
    uintptr_t function;
    struct frame_rule rule = decode_rule(address, &function);
    /* The loader's entry point, beneath every constructor, has no unwind information. */
    if (!function && dynamic_is_loader(module))
        rule.return_base = BASE_STACK;
    else if (!function && decode_is_open())
        rule = by_frame_pointer;
    uint32_t call = CALL_OWN;
    if (module != dynamic_own_module()) {
        call = stacks_call(&profiler.heap, modules_describe_call(module, address, function));
        modules_name_call(module, call);
    }
    enter(table, address, call ? call : CALL_UNRECORDED, rule);
}

const struct step *steps_learn(uintptr_t address) {
    struct question question = {.address = address};
    cold_run(&cold_stack, answer, &question);
    return question.answer;
}

void steps_forget(uintptr_t start, uintptr_t end) {
    struct step_table *table = LOAD_RELAXED(step_table);
    for (size_t i = 0; i <= table->mask; i++)
        if (table->rows[i].address >= start && table->rows[i].address < end)
            STORE_RELAXED(table->rows[i].call, 0);
}
