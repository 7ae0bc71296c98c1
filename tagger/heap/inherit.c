#include "tagger/heap/inherit.h"

#include <string.h>

/* The parent may have grown its sections past what the child has mapped. */
static void limit_to_mapped(struct ledger *ledger) {
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        size_t ready = LOAD_RELAXED(ledger->sections[section].ready);
        ledger->view.most[section] = (uint32_t)(ready / section_shapes[section].record_size);
    }
}

static bool save_cell_tags(struct heap *heap, uint32_t cell_count, uint32_t tag_count) {
    const struct ledger_view *view = &heap->ledger.view;
    if (!heap->inherited_tags.capacity) heap->inherited_tags = REGION(CELLS_MAX * sizeof(uint16_t));
    if (!region_reach(&heap->inherited_tags,
                      ((size_t)heap->inherited_cells + cell_count) * sizeof(uint16_t)))
        return false;
    uint16_t *tags = (uint16_t *)heap->inherited_tags.start + heap->inherited_cells;
    for (uint32_t id = 1; id < cell_count; id++) {
        uint16_t tag = view_cell_tag(view, &view->cells[id]);
        tags[id] = tag < tag_count ? tag : TAG_UNKNOWN;
    }
    return true;
}

void inherit_begin(struct heap *heap, struct inheritance *inheritance) {
    struct ledger *ledger = &heap->ledger;
    heap->blocks.lock = (struct lock){0};
    limit_to_mapped(ledger);
    uint32_t cell_count = view_count(&ledger->view, SECTION_CELLS);
    uint32_t tag_count = view_count(&ledger->view, SECTION_TAGS);
    size_t name_bytes = tag_count * sizeof(struct tag_record);

    *inheritance = (struct inheritance){.names = REGION(name_bytes)};
    if (region_reach(&inheritance->names, name_bytes)) {
        memcpy(inheritance->names.start, ledger->view.tags, name_bytes);
        inheritance->name_count = tag_count;
        inheritance->whole = save_cell_tags(heap, cell_count, tag_count);
    }
    if (cell_count) heap->inherited_cells += cell_count - 1;
    ledger_close(ledger);
}

static void count_inherited(void *context, struct block block) {
    struct heap *heap = context;
    uint16_t tag = ((const uint16_t *)heap->inherited_tags.start)[block.cell];
    heap->ledger.view.inherited[tag].at_fork += amount_of(block, heap_weight(heap, block));
}

void inherit_finish(struct heap *heap, struct inheritance *inheritance) {
    struct ledger *ledger = &heap->ledger;
    const struct tag_record *names = (const struct tag_record *)inheritance->names.start;
    bool whole = inheritance->whole;
    for (uint32_t tag = 1; tag < inheritance->name_count; tag++)
        whole &= ledger_tag(ledger, names[tag].name) == tag;
    region_close(&inheritance->names);

    if (whole && ledger_next(ledger, SECTION_INHERITED, inheritance->name_count) >= 0) {
        blockmap_each(&heap->blocks, count_inherited, heap);
        ledger_commit(ledger, SECTION_INHERITED, inheritance->name_count);
    } else {
        ledger_limit(ledger, LIMIT_INHERITED_UNKNOWN, NULL,
                     "there was no room to work out what this child inherited");
    }
}
