#include "tagger/ledger/ledger.h"

#include "tagger/base/os.h"
#include "tagger/base/text.h"

#include <errno.h>
#include <sys/mman.h>

static size_t section_bytes(enum section section) {
    if (RETIRED_SECTIONS >> section & 1) return 0;
    size_t bytes = (size_t)section_shapes[section].record_size * section_shapes[section].capacity;
    return whole_pages(bytes);
}

uint64_t ledger_file_size(void) {
    uint64_t size = PAGE_BYTES;
    for (enum section section = 0; section < SECTION_COUNT; section++)
        size += section_bytes(section);
    return size;
}

static long open_region(struct region *region, size_t capacity, int descriptor, uint64_t offset) {
    *region = REGION(capacity);
    if (descriptor >= 0) return region_open_file(region, descriptor, offset);
    return region_reach(region, 1) ? 0 : -ENOMEM;
}

static long open_sections(struct ledger *ledger, int descriptor) {
    long result = open_region(&ledger->header_page, PAGE_BYTES, descriptor, 0);
    if (result < 0) return result;
    if (!region_reach(&ledger->header_page, PAGE_BYTES)) return -ENOSPC;
    ledger->view.header = (struct ledger_header *)ledger->header_page.start;
    uint64_t offset = PAGE_BYTES;
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        ledger->view.header->sections[section].offset = offset;
        ledger->view.header->sections[section].record_size = section_shapes[section].record_size;
        if (!section_bytes(section)) continue;
        struct region *region = &ledger->sections[section];
        result = open_region(region, section_bytes(section), descriptor, offset);
        if (result < 0) return result;
        ledger->view.starts[section] = region->start;
        ledger->view.most[section] = section_shapes[section].capacity;
        offset += section_bytes(section);
    }
    /* A full disk must still leave room to say so, and for the built-in tags. */
    bool roomy = region_reach(&ledger->sections[SECTION_LIMITS], 1) &&
                 region_reach(&ledger->sections[SECTION_TAGS], 1);
    return roomy ? 0 : -ENOSPC;
}

long ledger_open(struct ledger *ledger, int descriptor, uint32_t pid,
                 const struct identity *identity) {
    long result = open_sections(ledger, descriptor);
    if (result < 0) {
        ledger_close(ledger);
        return result;
    }
    struct ledger_header *header = ledger->view.header;
    header->format = LEDGER_FORMAT;
    header->section_count = SECTION_COUNT;
    header->pid = pid;
    header->identity = *identity;
    header->next_seq = 1;
    ledger_commit(ledger, SECTION_TAGS, 1);
    ledger_tag(ledger, "(overflow)");
    ledger_tag(ledger, "(unknown)");
    memcpy(header->magic, LEDGER_MAGIC, sizeof header->magic);
    return 0;
}

void ledger_close(struct ledger *ledger) {
    region_close(&ledger->header_page);
    for (enum section section = 0; section < SECTION_COUNT; section++)
        region_close(&ledger->sections[section]);
    memset(ledger, 0, sizeof *ledger);
}

static bool copy_region(const struct region *region, int descriptor, uint64_t offset) {
    size_t size = LOAD_RELAXED(region->ready);
    return OS_CALL(SYS_pwrite64, descriptor, region->start, size, offset) == (long)size;
}

static bool remap_region(struct region *region, int descriptor, uint64_t offset) {
    if (!region->mapped) return true;
    region->in_file = true;
    bool mapped = OS_CALL(SYS_mmap, region->start, region->mapped, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_FIXED, descriptor, offset) >= 0;
    OS_CALL(SYS_munlock, region->start, region->mapped);
    return mapped;
}

bool ledger_move(struct ledger *ledger, int descriptor) {
    const struct section_entry *table = ledger->view.header->sections;
    bool moved = copy_region(&ledger->header_page, descriptor, 0);
    for (enum section section = 0; moved && section < SECTION_COUNT; section++)
        moved = copy_region(&ledger->sections[section], descriptor, table[section].offset);
    for (enum section section = 0; moved && section < SECTION_COUNT; section++)
        moved = remap_region(&ledger->sections[section], descriptor, table[section].offset);
    return moved && remap_region(&ledger->header_page, descriptor, 0);
}

static bool backed(struct ledger *ledger, enum section section, size_t count) {
    return count <= section_shapes[section].capacity &&
           region_reach(&ledger->sections[section], count * section_shapes[section].record_size);
}

void ledger_note_full(struct ledger *ledger) {
    ledger_limit(ledger, LIMIT_LEDGER_FULL, NULL,
                 "the ledger could not grow (a full disk, no memory, or one of its stated "
                 "limits), so some detail went to overflow rows");
}

bool ledger_reach(struct ledger *ledger, enum section section, size_t count) {
    if (backed(ledger, section, count)) return true;
    ledger_note_full(ledger);
    return false;
}

int64_t ledger_next(struct ledger *ledger, enum section section, size_t count) {
    uint32_t next = view_count(&ledger->view, section);
    return ledger_reach(ledger, section, next + count) ? (int64_t)next : -1;
}

void ledger_commit(struct ledger *ledger, enum section section, size_t count) {
    struct section_entry *entry = &ledger->view.header->sections[section];
    STORE_RELEASE(entry->count, LOAD_RELAXED(entry->count) + (uint32_t)count);
}

uint32_t ledger_next_id(struct ledger *ledger, enum section section) {
    uint32_t id = view_count(&ledger->view, section) ?: 1;
    return ledger_reach(ledger, section, (size_t)id + 1) ? id : 0;
}

void ledger_commit_id(struct ledger *ledger, enum section section, uint32_t id) {
    STORE_RELEASE(ledger->view.header->sections[section].count, id + 1);
}

uint32_t ledger_claim(struct ledger *ledger, enum section section) {
    struct section_entry *entry = &ledger->view.header->sections[section];
    uint32_t count = LOAD_RELAXED(entry->count);
    uint32_t id;
    do {
        id = count ? count : 1;
        if (!ledger_reach(ledger, section, (size_t)id + 1)) return 0;
    } while (!atomic_compare_exchange_weak(&entry->count, &count, id + 1));
    return id;
}

/* The slot that holds the name's tag, or the empty one where it belongs. */
static _Atomic uint16_t *tag_slot(struct ledger *ledger, const char *name, uint16_t *tag) {
    uint32_t hash = 0;
    for (size_t i = 0; i < NAME_MAX_BYTES && name[i]; i++) hash = hash * 33 + (uint8_t)name[i];
    for (hash = hash * 2654435761U >> 16;; hash++) {
        _Atomic uint16_t *slot = &ledger->tag_slots[hash % (2 * TAGS_MAX)];
        *tag = LOAD_ACQUIRE(*slot);
        if (!*tag || strncmp(ledger->view.tags[*tag].name, name, NAME_MAX_BYTES) == 0) return slot;
    }
}

static uint16_t add_tag(struct ledger *ledger, const char *name) {
    uint16_t tag;
    lock_take(&ledger->lock);
    _Atomic uint16_t *slot = tag_slot(ledger, name, &tag);
    uint32_t next = view_count(&ledger->view, SECTION_TAGS);
    if (!tag && backed(ledger, SECTION_TAGS, next + 1)) {
        tag = (uint16_t)next;
        text_copy(ledger->view.tags[tag].name, NAME_MAX_BYTES + 1, name);
        ledger_commit(ledger, SECTION_TAGS, 1);
        STORE_RELEASE(*slot, tag);
    }
    lock_release(&ledger->lock);
    return tag;
}

uint16_t ledger_tag(struct ledger *ledger, const char *name) {
    uint16_t tag;
    tag_slot(ledger, name, &tag);
    if (tag) return tag;
    if (strnlen(name, NAME_MAX_BYTES + 1) > NAME_MAX_BYTES)
        ledger_limit(ledger, LIMIT_NAME_CUT, NULL, "names are cut to 255 bytes");
    if (view_count(&ledger->view, SECTION_TAGS) < TAGS_MAX) tag = add_tag(ledger, name);
    if (tag) return tag;
    ledger_limit(ledger, LIMIT_TAGS_FULL, NULL,
                 "there is room for 4096 tags; later ones are counted as (overflow)");
    return TAG_OVERFLOW;
}

static bool limit_known(const struct ledger *ledger, enum limit_id id, const char *subject) {
    const char *code = limit_code(id);
    for (uint32_t i = view_count(&ledger->view, SECTION_LIMITS); i-- > 0;) {
        const struct limit_record *limit = &ledger->view.limits[i];
        if (strcmp(limit->code, code) != 0) continue;
        if (!subject) return true;
        size_t length = strnlen(subject, NAME_MAX_BYTES);
        if (strncmp(limit->text, subject, length) == 0 && limit->text[length] == ':') return true;
    }
    return false;
}

static void add_limit(struct ledger *ledger, enum limit_id id, const char *subject,
                      const char *text) {
    uint32_t next = view_count(&ledger->view, SECTION_LIMITS);
    if (limit_known(ledger, id, subject) || !backed(ledger, SECTION_LIMITS, next + 1)) return;
    /* The last record that the disk has room for says that others are missing. */
    if (id != LIMIT_TOO_MANY_LIMITS && !backed(ledger, SECTION_LIMITS, next + 2))
        return add_limit(ledger, LIMIT_TOO_MANY_LIMITS, NULL,
                         "the ledger had no room to record every limit");
    struct limit_record *limit = &ledger->view.limits[next];
    text_copy(limit->code, sizeof limit->code, limit_code(id));
    struct text whole = TEXT_IN(limit->text);
    if (subject) {
        text_bytes(&whole, subject, strnlen(subject, NAME_MAX_BYTES));
        text_add(&whole, ": ");
    }
    text_add(&whole, text);
    ledger_commit(ledger, SECTION_LIMITS, 1);
}

void ledger_limit(struct ledger *ledger, enum limit_id id, const char *subject, const char *text) {
    enum { NAMED_MAX = LEDGER_LIMITS_MAX / 2 };
    _Static_assert(NAMED_MAX + LIMIT_COUNT < LEDGER_LIMITS_MAX, "each code has room for one more");
    if (limit_known(ledger, id, subject)) return;
    if (subject && view_count(&ledger->view, SECTION_LIMITS) >= NAMED_MAX)
        subject = "others, too many to name";
    if (limit_known(ledger, id, subject)) return;
    lock_take(&ledger->lock);
    add_limit(ledger, id, subject, text);
    lock_release(&ledger->lock);
}
