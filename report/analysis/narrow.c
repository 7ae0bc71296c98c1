#include "report/analysis/narrow.h"

#include "report/analysis/retag.h"
#include "report/analysis/sites.h"

const char *cell_tag(struct profile *profile, const struct cell *cell) {
    const char *tag = profile->rules ? retagger_tag(profile->retagger, cell)
                                     : trace_tag_name(&profile->trace, cell->tag);
    return tag ? tag : name_of("(unattributed)");
}

static void add_threads(struct thread_names *threads, const struct snapshot *snapshot) {
    array_each (thread, &snapshot->threads) {
        *array_add(&threads->names) = thread->name;
        *map_slot(&threads->by_id, (uint64_t)thread->id) = (uint32_t)threads->names.count;
    }
}

struct thread_names thread_names_of(const struct moment *moment) {
    struct thread_names threads = {0};
    if (moment->peak != moment->snapshot) add_threads(&threads, moment->peak);
    add_threads(&threads, moment->snapshot);
    return threads;
}

const char *thread_name(const struct thread_names *threads, uint32_t id) {
    uint32_t position = map_get(&threads->by_id, id);
    return position ? threads->names.rows[position - 1] : name_of("(unattributed)");
}

void thread_names_free(struct thread_names *threads) {
    free(threads->names.rows);
    map_free(&threads->by_id);
}

static bool is_at_site(struct profile *profile, const struct cell *cell,
                       const struct focus *focus) {
    if (!focus->function && !focus->site) return true;
    const struct place *site = site_of(profile->sites, cell->node);
    const struct place *wanted = focus->site;
    if (!wanted) return site->function == focus->function;
    return site->function == wanted->function && site->module == wanted->module &&
           site->file == wanted->file && site->line == wanted->line;
}

void moment_narrow(struct moment *moment, const struct focus *focus) {
    if (!focus->tag && !focus->thread && !focus->function && !focus->site) return;
    moment_cells(moment);
    struct thread_names threads = thread_names_of(moment);
    size_t kept = 0;
    moment->heap = (struct counts){0};
    array_each (cell, &moment->cells) {
        if (focus->tag && cell_tag(moment->profile, cell) != focus->tag) continue;
        if (focus->thread && thread_name(&threads, cell->thread) != focus->thread) continue;
        if (!is_at_site(moment->profile, cell, focus)) continue;
        counts_add(&moment->heap, &cell->counts, 1);
        moment->cells.rows[kept++] = *cell;
    }
    moment->cells.count = kept;
    thread_names_free(&threads);
}
