#include "report/query/seal.h"

#include "report/base/progress.h"
#include "report/model/sealed.h"

struct call_order {
    uint32_t module, call;
};

/* A line holds the calls of one module. */
static int by_module(const void *left, const void *right) {
    const struct call_order *a = left;
    const struct call_order *b = right;
    return ORDER(a->module, b->module) ?: ORDER(a->call, b->call);
}

static void write_news(struct profile *profile, FILE *stream, struct seal_tally *tally) {
    const struct stacks *stacks = &profile->stacks;
    ARRAY(struct call_order) order = {0};
    for (uint32_t id = 1; id < stacks->calls.count; id++)
        *array_add(&order) = (struct call_order){stacks->calls.rows[id].module, id};
    array_sort(&order, by_module);
    struct sealed_writer writer = {.stream = stream};
    array_each (next, &order) {
        progress_show("storing names", (size_t)(next - order.rows), order.count);
        const struct call_naming *news = symbols_news(profile->symbols, next->call);
        if (news) sealed_write(&writer, next->module, stacks->calls.rows[next->call].address, news);
        const struct place *place = symbols_places(profile->symbols, next->call);
        tally->added += news != NULL;
        tally->named += place->symbol != NULL;
        tally->with_lines += place->file != NULL;
    }
    sealed_flush(&writer);
    tally->calls += order.count;
    free(order.rows);
}

static bool seal_profile(struct profile *profile, struct seal_tally *tally,
                         struct failure *failure) {
    char *lines = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&lines, &length);
    if (!stream) xmalloc_failed(BUFSIZ);
    profile_need_stacks(profile);
    write_news(profile, stream, tally);
    if (fclose(stream) != 0) xmalloc_failed(length);
    bool good = !length || sealed_store(&profile->trace, lines, length, failure);
    free(lines);
    tally->traces += good;
    limits_merge(&tally->limits, &profile->limits);
    return good;
}

bool seal_selection(const struct selection *selection, struct seal_tally *tally,
                    struct failure *failure) {
    struct roster roster = {0};
    struct failure first = {0};
    bool listed = roster_add(&roster, selection, failure);
    for (struct profile *profile; listed && (profile = roster_next(&roster, failure));) {
        if (!seal_profile(profile, tally, failure) && !first.text) first = *failure;
        profile_free(profile);
    }
    progress_clear();
    limits_merge(&tally->limits, &roster.limits);
    bool good = listed && !roster.failed && (!first.text || failed(failure, first.text));
    roster_free(&roster);
    return good;
}

bool seal_in_passing(const struct selection *selection, struct failure *failure) {
    struct seal_tally tally = {0};
    bool good = seal_selection(selection, &tally, failure);
    free(tally.limits.rows);
    return good || fail(failure, "names were not stored in the trace: %s", failure->text);
}
