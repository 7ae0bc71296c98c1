/* The stacks of an export's processes together, and the folding of the smallest. One that is zeroed
 * is empty. */
#pragma once

#include "report/query/query.h"

struct location {
    struct module module; /* its name is NULL if the location stands for no code */
    uint64_t address;
    struct place *places; /* as symbols_places gives them */
};

struct sample {
    uint32_t node;
    const char *tag, *thread, *program;
    struct counts counts;
    double weight; /* its largest share of any counter's total */
};

struct sample_list {
    struct sample *rows;
    size_t count, capacity;
};

struct samples {
    struct sample_list all;
    ARRAY(struct location) locations;
    ARRAY(struct node) nodes; /* a node's id is its index plus one, and its `call` a location */
    ARRAY(struct module) programs;
    struct map by_key, locations_by_key, nodes_by_key, programs_by_path;
};

/* What a folded sample keeps. Each keeps less than the one before. */
enum fold { FOLD_TO_CALL, FOLD_TO_LABELS, FOLD_TO_TAG, FOLD_TO_NOTHING };

void samples_add(struct samples *samples, struct moment *moment);
/* Puts the largest first. Nothing is added after it. */
void samples_rank(struct samples *samples);
/* The first `whole` samples, and the rest folded. The caller frees the rows. */
struct sample_list samples_fold(struct samples *samples, size_t whole, enum fold fold);
void samples_free(struct samples *samples);
