/* Which parts of threads' stacks are in use. glibc puts a thread's descriptor at the top of its
 * stack, with its static thread-local storage below, and keeps the stack of a finished thread for
 * the next. A stack that can't be recognised stays a root as a whole. */
#include "tagger/scan/scanning.h"

enum {
    DESCRIPTOR_ALIGNMENT = 64,
    DESCRIPTOR_REACH = 8 << 10,    /* how far it may lie below the top */
    WRAPPER_STACK_BYTES = 4 << 10, /* that the allocator and its wrapper use */
    CHUNK_HEADER_BYTES = 16,
};

struct descriptor {
    uint64_t words[THREAD_DESCRIPTOR_BYTES / 8];
};

/* The descriptor has the stack's start and size side by side, though not always in one place. The
 * first thread's has neither. */
static struct extent_record stack_of(const struct descriptor *descriptor, uint64_t address) {
    const uint64_t *words = descriptor->words;
    for (size_t i = 0; i + 1 < sizeof descriptor->words / 8; i++) {
        uint64_t start = words[i], top = start + words[i + 1];
        if (start && start < address && words[i + 1] < start &&
            top > address + sizeof *descriptor - 1 && top - address < DESCRIPTOR_REACH)
            return (struct extent_record){start, top};
    }
    return (struct extent_record){0};
}

static struct extent_record stack_around(struct picture *picture,
                                         const struct thread_state *state) {
    const struct picture_area *area = picture_area_at(picture, state->stack);
    if (area && strcmp(picture_text(picture, area->name), "[stack]") == 0)
        return (struct extent_record){area->start, area->end};
    struct descriptor descriptor;
    picture_read(picture, state->thread_pointer, &descriptor, sizeof descriptor);
    return stack_of(&descriptor, state->thread_pointer);
}

static void note_in_flight(struct scanning *scanning, uint64_t word) {
    if (word >> ADDRESS_BITS || word < PAGE_BYTES) return;
    scan_push(scanning, &scanning->in_flight, (__typeof__(*scanning->in_flight.rows)){word});
    scan_push(scanning, &scanning->in_flight,
              (__typeof__(*scanning->in_flight.rows)){word + CHUNK_HEADER_BYTES});
}

/* In the middle of realloc, a block is in the block map neither at its old address nor at its new
 * one. But the thread has both at hand, so whatever it points at may be such a block. */
static void note_if_allocating(struct scanning *scanning, const struct thread_state *state,
                               uint64_t lent_end) {
    struct picture *picture = scanning->picture;
    uint64_t gate =
        picture_word(picture, state->thread_pointer + (uint64_t)picture->anchor.gate_offset);
    if (gate & 1 || gate < WRAPPER_STACK_BYTES) return;
    for (size_t i = 0; i < state->word_count; i++) note_in_flight(scanning, state->words[i]);
    uint64_t lowest = gate - state->stack < 16 * (uint64_t)WRAPPER_STACK_BYTES
                          ? state->stack - state->red_zone
                          : gate - WRAPPER_STACK_BYTES;
    each_word (word, address, picture, lowest, gate) note_in_flight(scanning, word);
    each_word (word, address, picture, state->stack, lent_end) note_in_flight(scanning, word);
}

static void add_thread(struct scanning *scanning, uint32_t index) {
    struct picture *picture = scanning->picture;
    const struct thread_state *state = &picture->threads.rows[index].state;
    uint32_t root = roots_add(scanning, (struct root){ROOT_STACK, index, 0, false});
    for (size_t i = 0; i < state->word_count; i++) roots_offer(scanning, root, state->words[i]);
    roots_offer(scanning, root, state->stack); /* a coroutine's may be a block */
    uint64_t lowest = state->stack - state->red_zone, lent_end = 0;
    for (size_t i = 0; i < ANCHOR_STACKS; i++)
        if (lowest >= picture->anchor.stacks[i].start && lowest < picture->anchor.stacks[i].end)
            lent_end = picture->anchor.stacks[i].end;
    roots_offer_range(scanning, root, lowest, lent_end);
    note_if_allocating(scanning, state, lent_end);

    uint64_t top = state->thread_pointer + THREAD_DESCRIPTOR_BYTES;
    if (picture->anchor.static_tls_bytes && state->thread_pointer)
        zone_add(
            scanning, LAYER_THREADS,
            (struct zone){top - picture->anchor.static_tls_bytes, top, ZONE_THREAD,
                          roots_add(scanning, (struct root){ROOT_THREAD_LOCAL, index, 0, false})});
    /* A thread that is on another stack, as a coroutine's, may come back to any part of its own. */
    struct extent_record stack = stack_around(picture, state);
    if (lowest < stack.start || lowest >= stack.end) lowest = stack.start;
    zone_add(scanning, LAYER_STACKS, (struct zone){stack.start, lowest, ZONE_DEAD, 0});
    zone_add(scanning, LAYER_STACKS, (struct zone){lowest, stack.end, ZONE_ROOT, root});
}

static bool is_running(const struct picture *picture, uint64_t descriptor) {
    list_each (thread, &picture->threads)
        if (thread->state.thread_pointer == descriptor) return true;
    return false;
}

/* Until a thread is joined, its descriptor has its result. A detached one is its own joiner. */
static bool is_released(const struct descriptor *descriptor, uint64_t address) {
    if ((int32_t)descriptor->words[THREAD_TID_OFFSET / 8] == -1) return true;
    for (size_t i = THREAD_TID_OFFSET / 8; i < sizeof descriptor->words / 8; i++)
        if (descriptor->words[i] == address) return true;
    return false;
}

/* Looks for a stack that ends at `top`, and gives where it starts; or 0. */
static uint64_t add_if_finished(struct scanning *scanning, const struct picture_area *area,
                                uint64_t top) {
    struct picture *picture = scanning->picture;
    for (uint64_t at = top - DESCRIPTOR_REACH; at < top; at += DESCRIPTOR_ALIGNMENT) {
        if (picture_word(picture, at) != at) continue;
        struct descriptor descriptor;
        picture_read(picture, at, &descriptor, sizeof descriptor);
        struct extent_record stack = stack_of(&descriptor, at);
        if (stack.end != top) continue;
        if (stack.start <= area->start)
            stack.start = area->start;
        else if (stack.start % PAGE_BYTES ||
                 picture_page(picture, stack.start).use == PAGE_RESIDENT)
            continue; /* with no guard, it is the program's own memory */
        if ((int32_t)descriptor.words[THREAD_TID_OFFSET / 8] <= 0 && !is_running(picture, at))
            zone_add(
                scanning, LAYER_ARENAS,
                (struct zone){stack.start, is_released(&descriptor, at) ? top : at, ZONE_DEAD, 0});
        return stack.start;
    }
    return 0;
}

void stacks_find(struct scanning *scanning) {
    struct picture *picture = scanning->picture;
    for (uint32_t i = 0; i < picture->threads.count; i++) add_thread(scanning, i);
    list_each (area, &picture->areas) {
        if (area->inode || !area->writable) continue;
        /* From glibc 2.42 a guard is no mapping of its own, so several stacks may share one. */
        for (uint64_t top = area->end; top > area->start + DESCRIPTOR_REACH;)
            top = add_if_finished(scanning, area, top);
    }
}
