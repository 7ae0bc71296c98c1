#include "tagger/time/split.h"

#include "tagger/format/classes.h"
#include "tagger/time/arithmetic.h"

#include <stddef.h>

const char *part_name(unsigned part) {
    if (part < CLASS_COUNT) return hostcall_class_names[part];
    return part == PART_CPU ? "cpu" : part == PART_IDLE ? "idle" : "unexplained";
}

/* Moves as much of `ns` as `from` has. */
static void move(struct split *split, unsigned from, unsigned to, uint64_t ns) {
    ns = smaller(ns, split->parts_ns[from]);
    split->parts_ns[from] -= ns;
    split->parts_ns[to] += ns;
}

static void divide(struct split *split, const struct timed_record *record,
                   const struct record_detail *detail, uint64_t held_ns) {
    uint64_t suspended_ns = elapsed(record->wall_ns, record->elapsed_ns);
    split->parts_ns[CLASS_WAIT] = suspended_ns;
    move(split, CLASS_WAIT, CLASS_PEER, detail->peer_suspended_ns);
    split->parts_ns[PART_UNEXPLAINED] = record->wall_ns;
    move(split, PART_UNEXPLAINED, PART_IDLE, detail->idle_ns);
    /* The idle time is that of a `wait` call, and a little around it. */
    move(split, PART_UNEXPLAINED, CLASS_WAIT,
         elapsed(detail->idle_ns, record->classes[CLASS_WAIT].wall_ns));
    for (unsigned class = CLASS_OTHER; class < CLASS_COUNT; class ++)
        if (class != CLASS_WAIT)
            move(split, PART_UNEXPLAINED, class, record->classes[class].wall_ns);
    move(split, CLASS_SOCKET, CLASS_PEER, detail->peer_socket_ns);
    move(split, PART_UNEXPLAINED, CLASS_WAIT, detail->queued_ns);
    move(split, PART_UNEXPLAINED, PART_CPU, elapsed(detail->calls_cpu_ns, record->cpu_ns));
    move(split, CLASS_WAIT, PART_UNEXPLAINED, held_ns);
}

/* A record may be too short for any of its calls to have been sampled. */
static uint16_t longest_call(const struct timed_record *record, unsigned class) {
    const struct record_item *longest = NULL;
    for (const struct record_item *at = record->items; at < record->items + record->item_count;
         at++)
        if (at->list != LIST_SPANS && at->class == class &&
            (!longest || at->wall_ns > longest->wall_ns))
            longest = at;
    return longest ? longest->entry : 0;
}

struct record_place heaviest_place(const struct record_detail *detail, unsigned part) {
    struct record_place heaviest = {0};
    for (unsigned i = 0; i < detail->place_count; i++)
        if (detail->places[i].part == part && detail->places[i].weight_ns > heaviest.weight_ns)
            heaviest = detail->places[i];
    return heaviest;
}

struct split split_of(const struct timed_record *record, const struct record_detail *detail) {
    struct split split = {.cause = PART_CPU};
    uint64_t held_ns = heaviest_place(detail, PART_UNEXPLAINED).weight_ns;
    divide(&split, record, detail, held_ns);
    for (unsigned part = 0; part < PART_IDLE; part++)
        if (split.parts_ns[part] > split.parts_ns[split.cause]) split.cause = part;
    if (split.cause == PART_UNEXPLAINED && held_ns > split.parts_ns[PART_UNEXPLAINED] / 2)
        split.waited_in = "busy event loop";
    if (split.cause == CLASS_WAIT) {
        uint64_t in_calls_ns = record->classes[CLASS_WAIT].wall_ns;
        uint64_t suspended_ns = elapsed(saturating_sum(detail->peer_suspended_ns, held_ns),
                                        elapsed(record->wall_ns, record->elapsed_ns));
        if (larger(suspended_ns, detail->queued_ns) > in_calls_ns) {
            bool pipelined = heaviest_place(detail, PLACE_PIPELINED).weight_ns > suspended_ns / 2;
            split.waited_in = suspended_ns <= detail->queued_ns ? "queue"
                              : pipelined                       ? "pipelined"
                                                                : "suspended";
            return split;
        }
    }
    split.place = heaviest_place(detail, split.cause);
    if (!split.place.weight_ns) split.place.entry = longest_call(record, split.cause);
    return split;
}
