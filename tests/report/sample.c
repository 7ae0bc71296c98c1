#include "tests/report/sample.h"

#include <string.h>

#include "report/answers/limits.h"
#include "report/query/retag.h"

const char *const shop_trace =
    "{'kind':'header','format':1,'program':'shop','pid':7,'ppid':1,'run':'a'}\n"
    "{'kind':'snapshot','seq':0,'reason':'start','live_bytes':0}\n"
    "{'kind':'names','first':0,'rows':['','carts','images']}\n"
    "{'kind':'module','id':1,'name':'shop','path':'shop'}\n"
    "{'kind':'module','id':2,'name':'libpng','path':'libpng.so.16'}\n"
    "{'kind':'module','id':3,'name':'libc','path':'libc.so.6','runtime':true}\n"
    "{'kind':'calls','first':1,'rows':[[1,20,16],[2,40,32],[3,70,64]]}\n"
    "{'kind':'nodes','first':1,'rows':[[0,1],[1,2],[2,3]]}\n"
    "{'kind':'cells','seq':1,'rows':[[1,1,1,1,1,0,1,100,1,100,100,0],"
    "[2,3,2,2,0,0,3,300,3,300,300,0]]}\n"
    "{'kind':'snapshot','seq':1,'reason':'signal','live_bytes':400,'live_blocks':4,"
    "'peak_bytes':400,'allocs':4,'alloc_bytes':400,'tags':["
    "{'name':'images','live_bytes':300,'at_peak_bytes':300,'allocs':3,'alloc_bytes':300},"
    "{'name':'carts','live_bytes':100,'at_peak_bytes':100,'allocs':1,'alloc_bytes':100}],"
    "'threads':["
    "{'name':'loader','id':2,'tid':8,'live_bytes':300,'at_peak_bytes':300,'allocs':3,"
    "'alloc_bytes':300},"
    "{'name':'shop','id':1,'tid':7,'live_bytes':100,'at_peak_bytes':100,'allocs':1,"
    "'alloc_bytes':100}]}\n"
    "{'kind':'cells','seq':2,'rows':[[1,1,1,1,1,0,2,2148,2,2148,100,0]]}\n"
    "{'kind':'snapshot','seq':2,'reason':'exit','base':1,'peak_is_now':true,'live_bytes':2448,"
    "'live_blocks':5,'peak_bytes':2448,'allocs':5,'alloc_bytes':2448,'tags':["
    "{'name':'carts','live_bytes':2148,'at_peak_bytes':2148,'allocs':2,'alloc_bytes':2148},"
    "{'name':'images','live_bytes':300,'at_peak_bytes':300,'allocs':3,'alloc_bytes':300}],"
    "'threads':["
    "{'name':'main','id':1,'tid':7,'live_bytes':2148,'at_peak_bytes':2148,'allocs':2,"
    "'alloc_bytes':2148},"
    "{'name':'loader','id':2,'tid':8,'finished':true,'live_bytes':300,'at_peak_bytes':300,"
    "'allocs':3,'alloc_bytes':300}],"
    "'limits':[{'code':'rule_unmatched','text':'an old rule'}]}\n";

const char *json_of(const char *quoted) {
    char *json = keep_for_test(xstrdup(quoted));
    for (char *quote = json; (quote = strchr(quote, '\''));) *quote = '"';
    return json;
}

const char *replaced(const char *whole, const char *old, const char *new) {
    const char *at = strstr(whole, old);
    cr_assert_not_null(at, "no %s", old);
    return text("%.*s%s%s", (int)(at - whole), whole, new, at + strlen(old));
}

struct profile *try_profile(const char *content, const char *rule_text, struct failure *failure) {
    static unsigned files;
    struct rules *rules = rule_text ? keep_for_test(xcalloc(1, sizeof *rules)) : NULL;
    if (rules) cr_assert(rules_add_text(rules, "rules", rule_text, strlen(rule_text), failure));
    const char *path = write_file(text("shop.%u.jsonl", ++files), json_of(content));
    struct profile *profile = profile_load(path, rules, failure);
    return profile ? keep_for_test(profile) : NULL;
}

struct profile *profile_from(const char *content, const char *rules) {
    struct failure failure = {""};
    struct profile *profile = try_profile(content, rules, &failure);
    cr_assert_not_null(profile, "%s", failure.text);
    return profile;
}

struct table table_from(struct profile *profile, enum grouping grouping) {
    struct moment moment = moment_at(profile, trace_last(&profile->trace));
    struct table table = query_table(&(struct query){.keys = KEY(grouping)}, &moment);
    moment_free(&moment);
    table_sort(&table, COUNTER_LIVE_BYTES);
    if (table.rows) keep_for_test(table.rows);
    return table;
}

const struct counts *counts_named(const struct table *table, const char *name) {
    array_each (row, table)
        if (strcmp(row->name, name) == 0) return &row->counts;
    cr_assert_fail("no row %s", name);
    return NULL;
}

bool has_limit(struct profile *profile, const char *code) {
    struct moment moment = moment_at(profile, trace_last(&profile->trace));
    struct limits limits = {0};
    answer_limits(&limits, &moment, OF_ALL_HEAP);
    bool found = false;
    array_each (limit, &limits) found |= strcmp(limit->code, code) == 0;
    free(limits.rows);
    return found;
}
