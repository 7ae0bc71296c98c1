/* A verdict on the growth of one figure. docs/verdicts.md says what each means. */
#pragma once

#include "report/symbols/symbols.h"

enum { GAIN_BYTES_MIN = 32 << 10 };

#define SECONDS_MIN 1.0 /* a shorter time is not judged */

enum course { COURSE_NONE, COURSE_STEADY, COURSE_LEVELLED };

/* Why a course is COURSE_NONE. The second column says whether the figure may yet be a leak. */
#define GROWTH_REASONS(ROW)                                                                      \
    ROW(TOO_SHORT, false, "the time to judge is under a second")                                 \
    ROW(TOO_FEW_POINTS, true, "the timeline has too few points in the time to judge")            \
    ROW(FLAT, false, "it did not rise in the time judged")                                       \
    ROW(START_UP, false, "it gained nearly all that it holds as the program started")            \
    ROW(FREED, false, "what it gained has since been freed")                                     \
    ROW(GONE, false, "it rose in a process that has since ended")                                \
    ROW(NOISY, false, "it rises and falls by more than it gains")                                \
    ROW(SAMPLED, true, "the error of sampling is too large to tell")                             \
    ROW(OWN_UNKNOWN, false, "the trace can't tell heaptag's own memory from the program's")      \
    ROW(SLIGHT, false, "it still creeps up, by too little to judge")                             \
    ROW(WORK_UNKNOWN, true, "it stopped rising, but the trace doesn't say whether work went on") \
    ROW(IDLE, true, "it stopped rising, but little work has been done since")                    \
    ROW(STOPPED_LATELY, true, "it stopped rising too recently to tell")                          \
    ROW(SUDDEN, true, "most of it came all at once, at the very end")                            \
    ROW(FEW_STEPS, true, "it rose in too few steps to tell whether more will come")              \
    ROW(BRIEF, true, "it has risen for too short a time to tell")                                \
    ROW(SLOWING, true, "it is still rising, but more and more slowly")                           \
    ROW(IMPORTS, true, "it rose as Python imported modules")                                     \
    ROW(PART_GROWS, true, "a part of it rises steadily")                                         \
    ROW(WARMING_UP, true,                                                                        \
        "it still rises, but is below the size at which an older worker levelled off")           \
    ROW(ENDED, true, "it rose steadily only in a process that has ended")

#define REASON_ID(id, ...) REASON_##id,
enum growth_reason { GROWTH_REASONS(REASON_ID) REASON_COUNT };

struct growth_reason_row {
    bool open;
    const char *text;
};

extern const struct growth_reason_row growth_reasons[REASON_COUNT];

struct trend {
    enum course course;
    enum growth_reason reason;
    const char *name;          /* the tag, or the site's function */
    const struct place *place; /* for a site; from place_kept */
    int64_t live_bytes;        /* at the last point that was judged */
    int64_t gained_bytes;      /* in the time that its verdict is of */
    int64_t to_us;             /* the end of that time, before any teardown */
    int64_t level_bytes;       /* at which it levelled off, even if it was freed later; or 0 */
    /* These are 0 unless it is steady: */
    double bytes_per_second; /* while it grew */
    int64_t from_us;         /* when that began, or else when warm-up ended */
    int64_t paused_us;       /* for how long it has been still, if work has slackened too */
    /* Over several processes: in how many it has this verdict, and the one where it gained most. */
    size_t processes;
    int64_t pid;
};

/* It has no verdict, but it rose and may yet be a leak. */
static inline bool trend_is_open(const struct trend *trend) {
    return trend->course == COURSE_NONE && growth_reasons[trend->reason].open &&
           trend->gained_bytes >= GAIN_BYTES_MIN;
}

/* For a figure of which a part is steady. */
void trend_deny_level(struct trend *trend);

struct trends {
    struct trend *rows;
    size_t count, capacity;
};

void trends_sort(struct trends *trends);

/* Of a sorted list: the fastest that is steady, or NULL. */
static inline const struct trend *trends_steadiest(const struct trends *trends) {
    return trends->count && trends->rows->course == COURSE_STEADY ? trends->rows : NULL;
}
