#include "tagger/heap/texts.h"

struct text_links {
    uint64_t digest;
    tree_link branches[2];
    uint32_t offset;
};

struct text_search {
    struct texts *texts;
    struct ledger *ledger;
    const char *string;
};

void texts_open(struct texts *texts) {
    region_close(&texts->links);
    *texts = (struct texts){.links = REGION(2 * (size_t)CALLS_MAX * sizeof(struct text_links))};
}

static struct text_links *links_of(const struct text_search *search, uint32_t id) {
    return (struct text_links *)search->texts->links.start + id;
}

static uint64_t text_key(void *search, uint32_t id) {
    return links_of(search, id)->digest;
}

static tree_link *text_branches(void *search, uint32_t id) {
    return links_of(search, id)->branches;
}

static uint32_t make_text(void *context, uint64_t digest) {
    struct text_search *search = context;
    size_t size = strlen(search->string) + 1;
    uint32_t id = search->texts->count + 1;
    uint32_t offset = ledger_next_id(search->ledger, SECTION_TEXTS);
    if (!offset || !ledger_reach(search->ledger, SECTION_TEXTS, offset + size) ||
        !region_reach(&search->texts->links, (id + 1) * sizeof(struct text_links)))
        return 0;
    memcpy(search->ledger->view.texts + offset, search->string, size);
    ledger_commit_id(search->ledger, SECTION_TEXTS, offset + (uint32_t)size - 1);
    *links_of(search, id) = (struct text_links){.digest = digest, .offset = offset};
    return search->texts->count = id;
}

uint32_t texts_intern(struct texts *texts, struct ledger *ledger, const char *string) {
    struct text_search search = {texts, ledger, string};
    uint64_t digest = 0;
    for (const char *at = string; *at; at++) digest = digest_add(digest, (unsigned char)*at);
    uint32_t id = tree_intern(&texts->first, digest,
                              (struct tree_records){text_key, text_branches, make_text}, &search);
    return id ? links_of(&search, id)->offset : 0;
}
