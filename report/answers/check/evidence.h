/* The figures that a run gives for each budget: the trace that is checked, or its baseline. */
#pragma once

#include "report/answers/check/figure.h"
#include "report/answers/question.h"

/* One budget's. A size has one figure for each process, and a time has one for them all. */
struct figures {
    struct figure *rows;
    size_t count, capacity;
    const char *absent; /* why no process has a figure; or NULL */
    bool untagged;      /* that is because none has the tag */
};

struct evidence {
    struct subject subject;
    size_t processes;        /* that were judged */
    struct timing timing;    /* of all of them, if any budget needs it */
    struct figures *figures; /* one for each budget */
    size_t budget_count;
    struct limits limits;
};

/* Close it whether or not this succeeds. */
bool evidence_open(struct evidence *evidence, const struct selection *selection,
                   const struct question *question, const struct budgets *budgets,
                   struct failure *failure);
void evidence_close(struct evidence *evidence);
