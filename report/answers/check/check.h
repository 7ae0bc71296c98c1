/* Judging a trace against budgets. It fails closed: what can't be measured is never within. */
#pragma once

#include "report/answers/check/budget.h"
#include "report/answers/summary.h"

/* These are the exit statuses, and the worst of several is the largest. */
enum verdict { VERDICT_WITHIN, VERDICT_OVER, VERDICT_UNKNOWN };

/* The trace that is checked, or its baseline, with what budgets need of it. */
struct evidence {
    struct subject subject;
    struct summary summary;           /* with the table of tags */
    const struct snapshot *from, *to; /* the span of growth */
};

struct figure {
    const char *unknown; /* why there is no figure; or NULL */
    bool absent;         /* that is because the trace has no such tag */
    long double value;
    long double error; /* it may be this much more */
    enum unit unit;
    bool estimate;
    const char *context; /* for after the budget's name: " from snapshot 1 to 2"; or NULL */
    /* Where to look for what is behind it: */
    const struct snapshot *snapshot;
    enum counter measure;
    bool between_snapshots; /* so what each site held then is not known */
    const struct record_summary *records;
    const struct entry *entry;
};

/* A site, phase, span or hostcall behind a figure. Strings are names, not yet made printable. */
struct culprit {
    const char *name, *note;
    int64_t value;
    enum unit unit;
    bool change;
};

struct finding {
    const struct budget *budget;
    struct figure figure, baseline;
    long double allowed;
    enum verdict verdict;
    const char *why; /* it is unknown */
    ARRAY(struct culprit) culprits;
};

struct check {
    struct evidence *trace, *baseline; /* the second may be NULL */
    ARRAY(struct finding) findings;
    enum verdict verdict;
    struct limits limits;
};

/* Close it whether or not this succeeds. */
bool evidence_open(struct evidence *evidence, const struct selection *selection,
                   const struct question *question, struct failure *failure);
void evidence_close(struct evidence *evidence);

struct figure figure_of(struct evidence *evidence, const struct budget *budget);
/* The first limit under which the figure may be below the truth, so that being within the budget
 * proves nothing; or NULL. */
const char *doubt_about(const struct evidence *evidence, const struct budget *budget,
                        const struct figure *figure);
void find_culprits(const struct check *check, struct finding *finding);

/* Fills in all but `trace` and `baseline`, which must be there if any budget is relative. */
void check_judge(struct check *check, const struct budgets *budgets);
void check_free(struct check *check);
