/* A subject's processes at one time: which of them were running, which had ended, the snapshot that
 * stands for each, and their heap together. docs/services.md states the rules. */
#pragma once

#include "report/answers/subject.h"

enum presence {
    PRESENCE_ABSENT, /* it had not started, or is not selected */
    PRESENCE_RUNNING,
    PRESENCE_ENDED,
    PRESENCE_UNSEEN, /* it was running, but has no such snapshot */
    PRESENCE_COUNT,
};

struct role {
    enum presence presence;
    const struct stop *stop; /* if it was running or had ended */
    bool at_peak;            /* it is one of those whose peaks make `peak_most_bytes` */
};

/* A change in the live bytes of all processes. */
struct rise {
    int64_t unix_us, bytes;
};

struct scene {
    struct role *roles; /* one for each member */
    size_t count[PRESENCE_COUNT];
    size_t processes;  /* that were running or had ended */
    size_t pids;       /* the same, but counting once a process that called exec */
    int64_t seq;       /* as it was asked for */
    const char *label; /* or NULL */
    bool by_label;     /* it was asked for by that */
    /* What ended processes held counts as left, and not as live. The caller may clear this before
     * it takes a moment. */
    bool parts_left;
    /* The highest sum of the peaks of processes that ran at the same time. The true peak is no
     * higher, and rows' bytes at the peak add up to this. */
    int64_t peak_most_bytes;
    /* Of the moments taken so far. After scene_close, at_peak_bytes is the most that the processes
     * were seen to hold at once. */
    struct counts heap;
    int64_t sample_bytes; /* the largest of any process; 0 if all figures are exact */
    ARRAY(struct rise) rises;
    size_t unseen_totals; /* those of the unseen that are totals of pruned processes */
    struct {
        int64_t bytes;
        const char *hint; /* at what to ask for instead, or NULL */
    } thinned;            /* the largest of the unseen whose trace was thinned */
};

/* At the snapshot with that label, or without one that number; SEQ_DEFAULT is each process's last.
 * It fails if no process has the snapshot, and then leaves nothing to free. */
bool scene_open(struct scene *scene, const struct subject *subject, int64_t seq, const char *label,
                struct failure *failure);
const struct role *scene_role(const struct scene *scene, const struct subject *subject,
                              const struct member *member);
/* Gives a loaded member's moment and adds it to the heap; or is false if it had none then. */
bool scene_take(struct scene *scene, const struct subject *subject, const struct member *member,
                struct moment *moment);
/* The moment that scene_take gave, unless it is one of several and has ended but was not emptied:
 * then `spare`, emptied, for the caller to free. Resident memory never outlasts its process. */
struct moment *scene_resident(const struct scene *scene, const struct subject *subject,
                              const struct member *member, struct moment *moment,
                              struct moment *spare);
/* After the last moment. */
void scene_close(struct scene *scene);
/* For a headline: the processes that either scene of the subject lacks, in brackets; or "". */
const char *scenes_omit(const struct subject *subject, const struct scene *one,
                        const struct scene *other);
/* Those that follow from putting processes together. */
void scene_limits(struct limits *limits, const struct scene *scene);
void scene_free(struct scene *scene);

/* Whether the figures are what processes held at their ends, though they count as live. */
static inline bool scene_has_ended(const struct scene *scene) {
    return !scene->parts_left && !scene->count[PRESENCE_RUNNING];
}
