#include "report/answers/blindness.h"

#include "report/answers/memory.h"

enum { MUCH_BYTES = 8 << 20 };

/* The surest first. */
static const enum limit_id blinding[] = {LIMIT_ALLOCATOR_UNSEEN, LIMIT_OWN_ALLOCATOR,
                                         LIMIT_ALLOCATOR_PARTIAL, LIMIT_RUNTIME_HEAP,
                                         LIMIT_OUTSIDE_HEAP};

const struct limit *blind_spot(const struct limits *limits) {
    for (size_t i = 0; i < sizeof blinding / sizeof *blinding; i++)
        array_each (limit, limits)
            if (limit->id == blinding[i]) return limit;
    return NULL;
}

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static bool is_much(int64_t bytes, int64_t heap_bytes) {
    return bytes >= MUCH_BYTES && bytes >= heap_bytes / 2;
}

/* The address space of the program's mappings, when they were largest. */
struct peak_mappings {
    int64_t anonymous_bytes, other_bytes;
    const struct cell *largest; /* of the anonymous */
};

static struct peak_mappings peak_mappings_of(const struct snapshot *snapshot) {
    struct peak_mappings peak = {0};
    array_each (cell, &snapshot->mapped) {
        bool anonymous = cell->mapping_kind == MAPPING_ANONYMOUS;
        int64_t *sum = anonymous ? &peak.anonymous_bytes : &peak.other_bytes;
        *sum = sane_figure(*sum + cell->counts.at_peak_bytes);
        if (anonymous && (!peak.largest || most_mapped(cell) > most_mapped(peak.largest)))
            peak.largest = cell;
    }
    return peak;
}

/* A runtime may unmap its memory on the way out, and then only the timeline has seen it. */
static int64_t most_resident_before(const struct moment *moment, const struct rss_account *account,
                                    struct peak_mappings peak) {
    int64_t most = 0;
    struct timeline timeline = timeline_of(&moment->profile->trace);
    array_each (point, &timeline.points) {
        if (moment->snapshot->has_time && point->time_us > moment->snapshot->time_us) break;
        int64_t rest = point->rss_bytes - point->own_bytes - point->live_bytes -
                       moment->snapshot->inherited.bytes - account->parts[RSS_FILES] -
                       peak.other_bytes;
        int64_t bytes = least(least(rest, point->mapped_bytes), peak.anonymous_bytes);
        if (bytes > most) most = bytes;
    }
    timeline_free(&timeline);
    return most;
}

static void add_mapped(struct limits *limits, struct profile *profile, const struct cell *largest,
                       const char *amount) {
    const struct runtime *runtime = runtime_of(profile, largest);
    if (runtime)
        limits_add(limits, LIMIT_RUNTIME_HEAP, "%s in %s, not in the heap's figures; %s", amount,
                   runtime->manager, runtime->remedy);
    else
        limits_add(limits, LIMIT_OUTSIDE_HEAP,
                   "%s in anonymous mappings, not in the heap's figures; `report --mappings` shows "
                   "who made them, and the rule `allocator PREFIX` counts an allocator's blocks",
                   amount);
}

void blindness_add_limit(struct limits *limits, const struct moment *moment) {
    const struct snapshot *snapshot = moment->snapshot;
    /* An allocator that is known to be unseen is the explanation already. */
    if (blind_spot(&snapshot->limits)) return;
    struct rss_account account = rss_account_at(&moment->profile->trace, snapshot);
    struct peak_mappings peak = peak_mappings_of(snapshot);
    /* Python's arenas have a limit of their own. */
    struct counts arenas = python_arenas_at(moment);
    int64_t heap = snapshot->survey.live_bytes + snapshot->inherited.live_bytes;
    int64_t mapped = sane_figure(account.parts[RSS_MAPPINGS] - arenas.live_bytes);
    int64_t unexplained =
        account.measured
            ? sane_figure(account.parts[RSS_UNEXPLAINED] - (heap - account.parts[RSS_HEAP]))
            : 0;
    /* After an attach, only what RSS has gained since can be told from the earlier heap. */
    if (account.attached)
        unexplained =
            least(unexplained, sane_figure(account.parts[RSS_UNEXPLAINED] -
                                           moment->profile->trace.snapshots.rows->rss_bytes));
    bool is_much_now = is_much(mapped + unexplained, heap);
    const char *amount = name_printf("%s is", format_bytes(mapped + unexplained, false));
    if (is_much_now && mapped >= unexplained && peak.largest) {
        add_mapped(limits, moment->profile, peak.largest, amount);
    } else if (is_much_now) {
        limits_add(
            limits, LIMIT_OUTSIDE_HEAP,
            "%s in anonymous memory that neither the heap nor a call of libc's mmap explains; "
            "if the program has its own allocator, the rule `allocator PREFIX` counts it",
            amount);
    } else if (is_much(peak.anonymous_bytes - arenas.at_peak_bytes, snapshot->heap.at_peak_bytes)) {
        int64_t before = most_resident_before(moment, &account, peak) - arenas.at_peak_bytes;
        if (is_much(before, snapshot->heap.at_peak_bytes))
            add_mapped(limits, moment->profile, peak.largest,
                       name_printf("about %s was", format_bytes(before, false)));
    }
}
