#include "tagger/scan/scanning.h"

static bool lacks_blocks(const struct ledger_view *view) {
    for (uint32_t i = 0; i < view_count(view, SECTION_LIMITS); i++) {
        char code[LIMIT_CODE_BYTES];
        text_copy(code, sizeof code, view->limits[i].code);
        struct limit_effects effects = limit_effects(limit_of_code(code));
        if ((effects.lower_bound | effects.unknown) & OF_HEAP) return true;
    }
    return view->header->identity.sample_bytes != 0;
}

static void load_blocks(struct scanning *scanning) {
    scanning->failed = !blocks_load(&scanning->blocks, scanning->picture) ||
                       !list_resize(&scanning->findings, view_count(scanning->view, SECTION_CELLS));
    scanning->block_count = (uint32_t)scanning->blocks.facts.count;
    scanning->unmapped = lacks_blocks(scanning->view) || scanning->blocks.overlapped.count;
    for (enum root_kind kind = 0; kind < ROOT_KIND_COUNT; kind++)
        roots_add(scanning, (struct root){.kind = kind});
}

static void close_scanning(struct scanning *scanning) {
    blocks_forget_places(&scanning->blocks);
    list_close(&scanning->blocks.facts);
    list_each (module, &scanning->modules) os_unmap_file(module->image.file);
    list_close(&scanning->modules);
    list_close(&scanning->variables);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) list_close(&scanning->zones[layer]);
    list_close(&scanning->in_flight);
    list_close(&scanning->roots);
    list_close(&scanning->root_edges);
    graph_close(&scanning->graph);
    dominance_close(&scanning->dominance);
    list_close(&scanning->of_runtime);
    list_close(&scanning->findings);
    list_close(&scanning->hanging);
    list_close(&scanning->branches);
}

const char *scan_picture(struct picture *picture, const struct ledger_view *view,
                         struct scan_occasion occasion, struct line_sink sink) {
    void (*const steps[])(struct scanning *) = {
        load_blocks, modules_find, stacks_find,   arenas_find,
        roots_find,  edges_find,   verdicts_find, holders_find,
    };
    struct scanning scanning = {.picture = picture, .view = view};
    for (size_t i = 0; i < sizeof steps / sizeof *steps && !scanning.failed; i++)
        steps[i](&scanning);
    const char *trouble = scanning.failed ? scan_lacks_memory : NULL;
    /* Once a process is dead, all that is read of it fails. */
    if (!trouble && picture->frozen.memory >= 0 &&
        OS_CALL(SYS_pread64, picture->frozen.memory, &(char){0}, 1, picture->anchor_address) != 1 &&
        picture->unread_bytes)
        trouble = "its memory went away during the scan, as it does when memory runs short";
    if (!trouble) {
        struct lines lines;
        lines_open(&lines, sink);
        scan_write(&scanning, &lines, occasion);
        if (!lines_flush(&lines)) trouble = "its result could not be written";
        lines_close(&lines);
    }
    close_scanning(&scanning);
    return trouble;
}
