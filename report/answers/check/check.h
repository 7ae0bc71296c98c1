/* Judging a run against budgets. A figure is within only if the truth can't be over, and over only
 * if the truth can't be within. */
#pragma once

#include "report/answers/check/evidence.h"

/* These are the exit statuses, and the worst of several budgets is the largest. */
enum verdict { VERDICT_WITHIN, VERDICT_OVER, VERDICT_UNKNOWN };

/* A site, phase, span or hostcall behind a figure. Strings are names, not yet made printable. */
struct culprit {
    const char *name, *note;
    int64_t value;
    enum unit unit;
    bool change;
};

/* Where each process is judged, it is of the one that is furthest over the budget or nearest to it.
 */
struct finding {
    const struct budget *budget;
    struct figure figure, baseline;
    long double allowed;
    enum verdict verdict;
    const char *why; /* it is unknown */
    size_t processes_over;
    ARRAY(struct culprit) culprits;
};

struct check {
    struct evidence *trace, *baseline; /* the second may be NULL */
    ARRAY(struct finding) findings;
    enum verdict verdict;
    struct limits limits;
};

/* Fills in all but `trace` and `baseline`, which must be there if any budget is relative. Both were
 * opened with these budgets. */
void check_judge(struct check *check, const struct budgets *budgets);
void check_free(struct check *check);

/* The process to name beside the figure; NULL if there is only one, or the figure is over all. */
const struct member *finding_process(const struct check *check, const struct finding *finding);
void find_culprits(struct check *check, struct finding *finding);
void add_lost_sites(struct finding *finding, struct profile *profile);
