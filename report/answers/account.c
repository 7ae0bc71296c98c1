/* From what a survey found to parts that sum to the resident set. */
#include <string.h>

#include "report/answers/memory.h"

/* glibc gives a block a mapping of its own only from this size up. */
enum { LARGE_BLOCK_BYTES = 128 << 10 };

const struct rss_part_name rss_part_names[RSS_PART_COUNT] = {
    [RSS_HEAP] = {"heap_bytes", "heap"},
    [RSS_ALLOCATOR] = {"allocator_bytes", "allocator overhead and free lists"},
    [RSS_MAPPINGS] = {"mappings_bytes", "mappings"},
    [RSS_STACKS] = {"stacks_bytes", "stacks"},
    [RSS_FILES] = {"files_bytes", "files"},
    [RSS_OWN] = {"own_bytes", "heaptag"},
    [RSS_UNEXPLAINED] = {"unexplained_bytes", "unexplained"},
};

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Takes as much as is wanted and there is from the unexplained rest. */
static int64_t take(struct rss_account *account, int64_t wanted) {
    int64_t taken = least(sane_figure(wanted), account->parts[RSS_UNEXPLAINED]);
    account->parts[RSS_UNEXPLAINED] -= taken;
    return taken;
}

/* The most that glibc can have in mappings of single blocks, which a survey can't tell from other
 * anonymous memory. `found` is what the survey did find of the allocator's. */
static int64_t large_block_room(const struct trace *trace, const struct snapshot *snapshot,
                                int64_t asked, int64_t found) {
    double ever = (double)snapshot->inherited.live_bytes;
    array_each (size, &snapshot->sizes)
        if (size->up_to_bytes >= LARGE_BLOCK_BYTES)
            ever += (double)size->up_to_bytes * (double)size->allocs;
    int64_t room = ever < (double)asked ? (int64_t)ever : asked;
    /* Each block is rounded up by a page at most. */
    room += room / (LARGE_BLOCK_BYTES / least(trace->header.page_bytes, LARGE_BLOCK_BYTES));
    int64_t held = snapshot->allocator_held_bytes;
    return held ? least(room, held - found) : room;
}

static bool has_allocator_rule(const struct trace *trace) {
    array_each (rule, &trace->rules)
        if (starts_with(*rule, "allocator ")) return true;
    return false;
}

struct rss_account rss_account_at(const struct trace *trace, const struct snapshot *snapshot) {
    const struct survey *survey = &snapshot->survey;
    struct rss_account account = {.rss_bytes = survey->rss_bytes,
                                  .parts[RSS_UNEXPLAINED] = survey->rss_bytes,
                                  .time_us = survey->time_us,
                                  .measured = survey->made && survey->rss_bytes,
                                  .estimated = survey->estimated,
                                  .earlier = survey->earlier,
                                  .at_exit = snapshot_is(snapshot, "exit") && !survey->earlier,
                                  .processes = 1};
    if (!account.measured) return account;

    /* The surest come first, since the figures were not all read at one instant. */
    account.parts[RSS_FILES] = take(&account, survey->files_bytes);
    account.shared_bytes = least(survey->shared_bytes, account.parts[RSS_FILES]);
    array_each (cell, &snapshot->mapped)
        account.shared_unknown |= !survey->shared_bytes && cell->mapping_kind == MAPPING_SHARED &&
                                  cell->counts.live_bytes;
    account.parts[RSS_OWN] = take(&account, survey->own_bytes);
    account.parts[RSS_STACKS] = take(&account, survey->stacks_bytes);
    int64_t allocator = take(&account, survey->allocator_bytes);
    account.parts[RSS_MAPPINGS] = take(&account, survey->mapped_bytes);

    int64_t asked = survey->live_bytes + snapshot->inherited.live_bytes;
    if (strcmp(trace->header.allocator, "libc") == 0)
        allocator += take(&account, large_block_room(trace, snapshot, asked, allocator));
    if (has_allocator_rule(trace)) {
        /* Such an allocator may get its memory ahead of time, in a way that heaptag can't tell. */
        allocator += take(&account, asked - allocator);
        int64_t in_mappings = least(sane_figure(asked - allocator), account.parts[RSS_MAPPINGS]);
        account.parts[RSS_MAPPINGS] -= in_mappings;
        allocator += in_mappings;
    }
    array_each (limit, &snapshot->limits) account.attached |= limit->id == LIMIT_ATTACHED;
    /* An allocator serves new blocks from what it mapped before the attach. */
    if (account.attached) allocator += take(&account, asked - allocator);
    account.parts[RSS_HEAP] = least(asked, allocator);
    account.parts[RSS_ALLOCATOR] = allocator - account.parts[RSS_HEAP];
    account.heap_not_resident_bytes =
        sane_figure(asked - allocator - account.parts[RSS_UNEXPLAINED]);
    /* The allocator's overhead can't be told from the blocks that it gave before. */
    if (account.attached) {
        account.parts[RSS_UNEXPLAINED] += account.parts[RSS_ALLOCATOR];
        account.parts[RSS_ALLOCATOR] = 0;
    }
    return account;
}

static int64_t scaled(int64_t bytes, int64_t kept, int64_t of) {
    return of ? (int64_t)((__int128)bytes * kept / of) : 0;
}

/* Takes up to `wanted` from the parts, from each in proportion to its `room` and no more than that.
 * Gives what is still wanted. */
static int64_t take_evenly(struct rss_account *account, const int64_t *room, int64_t wanted) {
    int64_t whole = 0;
    for (enum rss_part part = 0; part < RSS_PART_COUNT; part++) whole += room[part];
    int64_t due = least(wanted, whole), rest = wanted - due;
    for (enum rss_part part = 0; part < RSS_PART_COUNT; part++) {
        int64_t taken = scaled(room[part], due, whole);
        whole -= room[part];
        due -= taken;
        account->parts[part] -= taken;
        account->rss_bytes -= taken;
    }
    return rest;
}

/* The kernel says how much of the sharing is in files. The rest is spread over the other parts, and
 * last of all over what a child has allocated and mapped since its fork. */
static struct rss_account proportional_of(struct rss_account account, const struct trace *trace,
                                          const struct snapshot *snapshot) {
    int64_t excess = sane_figure(account.rss_bytes - snapshot->pss_bytes);
    int64_t files = account.parts[RSS_FILES];
    int64_t room[RSS_PART_COUNT] = {[RSS_FILES] = least(snapshot->files_shared_bytes, files)};
    excess = take_evenly(&account, room, excess);
    account.shared_bytes = scaled(account.shared_bytes, account.parts[RSS_FILES], files);

    memcpy(room, account.parts, sizeof room);
    room[RSS_FILES] = 0;
    if (trace->header.forked) {
        room[RSS_HEAP] = sane_figure(room[RSS_HEAP] - snapshot->survey.live_bytes);
        int64_t inherited = 0;
        array_each (cell, &snapshot->mapped)
            if (!cell->thread && cell->mapping_kind == MAPPING_ANONYMOUS)
                inherited = sane_figure(inherited + cell->counts.live_bytes);
        room[RSS_MAPPINGS] = least(room[RSS_MAPPINGS], inherited);
    }
    excess = take_evenly(&account, room, excess);
    memcpy(room, account.parts, sizeof room);
    take_evenly(&account, room, excess);
    return account;
}

static void add_account(struct rss_account *sum, const struct rss_account *more) {
    /* A figure from a file may be of any size, and the parts must still sum to the whole. */
    if (sane_figure(sum->rss_bytes + more->rss_bytes) != sum->rss_bytes + more->rss_bytes) return;
    sum->rss_bytes += more->rss_bytes;
    for (enum rss_part part = 0; part < RSS_PART_COUNT; part++)
        sum->parts[part] += more->parts[part];
    sum->shared_bytes += more->shared_bytes;
    sum->heap_not_resident_bytes =
        sane_figure(sum->heap_not_resident_bytes + more->heap_not_resident_bytes);
    if (more->time_us > sum->time_us) sum->time_us = more->time_us;
    sum->measured |= more->measured;
    sum->estimated |= more->estimated;
    sum->attached |= more->attached;
    sum->earlier |= more->earlier;
    sum->at_exit |= more->at_exit;
    sum->shared_unknown |= more->shared_unknown;
    sum->processes++;
}

void rss_sum_add(struct rss_sum *sum, const struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    struct rss_account account = rss_account_at(trace, moment->snapshot);
    if (moment->emptied) {
        account.pid = trace->header.pid;
        if (account.rss_bytes > sum->largest.rss_bytes) sum->largest = account;
    } else if (!account.rss_bytes) {
        sum->unknown++;
    } else {
        sum->unmeasured += !account.measured;
        sum->lacks_heap |= !account.measured &&
                           (moment->heap.live_bytes || moment->snapshot->inherited.live_bytes);
        sum->lacks_pss |= !moment->snapshot->pss_bytes;
        sum->own_bytes = sane_figure(sum->own_bytes + moment->snapshot->own_bytes);
        /* What a child inherited and never touched is its parent's to report. */
        if (sum->whole.processes)
            account.heap_not_resident_bytes = sane_figure(account.heap_not_resident_bytes -
                                                          moment->snapshot->inherited.live_bytes);
        add_account(&sum->whole, &account);
        account = proportional_of(account, trace, moment->snapshot);
        add_account(&sum->proportional, &account);
    }
}

struct rss_account rss_sum_close(const struct rss_sum *sum) {
    if (!sum->whole.processes && !sum->unknown) return sum->largest;
    bool once = sum->whole.processes > 1 && !sum->lacks_pss;
    struct rss_account account = once ? sum->proportional : sum->whole;
    account.shared_once = once;
    account.processes_unknown = sum->unknown;
    return account;
}
