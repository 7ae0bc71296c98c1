/* What a budget is held against: a figure, and how far the truth may be from it. Strings are names
 * (base/names.h). */
#pragma once

#include "report/answers/check/budget.h"
#include "report/answers/question.h"
#include "report/answers/subject.h"
#include "report/answers/time.h"

/* Calls that never ended can't be the p99 if they are under one in this many. */
enum { CALLS_FOR_EACH_OPEN = 100 };

struct range {
    long double least, most;
};

struct figure {
    const char *absent; /* why there is none; or NULL */
    long double value;
    enum unit unit;
    bool estimate;
    const char *context; /* for after the value: " from snapshot 1 to 2"; or NULL */

    /* The truth is in the range, once that is widened by the slack. Slack is what a baseline's
     * figure is off by too, so against one only the difference counts. */
    struct range range;
    long double slack_below, slack_above;
    const char *margin; /* why they are not just the value: "as an estimate"; or NULL */
    /* The text of a limit under which the truth may be any amount more, or less; or NULL. */
    const char *may_be_more, *may_be_less;

    /* Where to look for what is behind it: */
    const struct member *member; /* whose it is; of a figure over all processes, the worst */
    int64_t from_seq, seq;
    enum counter measure;
    bool between_snapshots; /* so what each site held then is not known */
    const struct record_summary *records;
    const struct named_requests *named;
    const struct entry *entry;
};

static inline void figure_set(struct figure *figure, long double value) {
    figure->value = value;
    figure->range = (struct range){value, value};
}

#define figure_absent(...) ((struct figure){.absent = name_printf(__VA_ARGS__)})

/* Adds the name at this index to a list for the end of such a reason. */
const char *offer_name(const char *list, size_t index, const char *name);

/* One process, while it is loaded. */
struct witness {
    const struct member *member;
    struct moment moment; /* at the snapshot to judge at, or if it has none at its last */
    const struct snapshot *from, *to; /* the span of growth */
    const struct question *question;  /* that chose them */
    bool lacks_from, lacks_to;        /* it was running then, but took no such snapshot */
    bool in_whole_run;                /* it was not named alone, so its children count too */
    struct timing timing;             /* of the moment */
    struct rules *rules;              /* that it ran with */
    struct limits limits;             /* filled in once its figures have been worked out */
};

/* Sizes, and counts of allocations, are judged in each process. */
struct figure size_figure(struct witness *witness, const struct budget *budget);
/* Its part for lost bytes, from the latest scan up to `figure->seq`. */
void find_lost(struct figure *figure, const struct witness *witness, const char *tag);
/* Its reasons for a process that has allocated nothing, and nothing under the tag. */
extern const char trace_is_empty[], tag_is_absent[];
/* The other figures are of one timing, which may be a sum over processes. The value is COST_UNKNOWN
 * where the percentile is. */
struct figure time_figure(const struct timing *timing, const struct budget *budget);

/* Sets `may_be_more` and `may_be_less`, unless they are set, from the process's limits. `whose`
 * goes before their texts. */
void note_doubts(struct figure *figure, const struct budget *budget, const struct witness *witness,
                 const char *whose);
/* The same for limits that are of no one process. */
void note_common_doubts(struct figure *figure, const struct budget *budget,
                        const struct limits *limits);
