#include "tests/e2e/answers/shop.h"

#include <stdlib.h>
#include <string.h>

struct process start_shop(void) {
    /* A ring this large keeps the first frames however slowly the test runs. */
    struct process shop = start_with(.argv = LIST(SHOP, "serve"), .preload = true,
                                     .settings = LIST("HEAPTAG_RECORDS=20000"));
    wait_for_output(shop, "ready");
    return shop;
}

void stop_shop(struct process shop) {
    write_file("stop", "");
    assert_succeeded(finish(shop));
}

#define SLOW_FRAME                                                                       \
    "{'kind':'frame','seq':7,'number':7,'tid':7,'start_us':100,'wall_us':9000,'spans':[" \
    "{'name':'ai','kind':'span','start_us':10,'wall_us':7000,'depth':0}]}"

const char *timed_trace(const char *path, const char *cost, long long login_ns) {
    const char *unit = strcmp(cost, "instructions") == 0 ? cost : "ns";
    char *lines = keep_for_test(strdup(text(
        "{'kind':'header','format':1,'program':'game','pid':7,'run':'a','start_unix_us':1000000}\n"
        "{'kind':'worst','seq':7,'record':" SLOW_FRAME "}\n"
        "{'kind':'frame','seq':198,'number':198,'tid':7,'start_us':20000,'wall_us':1001,'spans':["
        "{'name':'ai','kind':'span','start_us':0,'wall_us':501,'depth':0},"
        "{'name':'draw','kind':'phase','start_us':500,'wall_us':502,'depth':0}],"
        "'operations':[{'name':'read','class':'file','start_us':600,'wall_us':50}]}\n"
        "{'kind':'frame','seq':199,'number':199,'tid':7,'start_us':21000,'wall_us':1000}\n"
        "{'kind':'request','seq':200,'name':'get','tid':7,'start_us':30000,'wall_us':10,'elapsed_"
        "us':500}\n"
        "{'kind':'request','seq':201,'name':'put','tid':7,'start_us':30200,'wall_us':20,'elapsed_"
        "us':900}\n"
        "{'kind':'timing','seq':1,'cost':'%s','next_record':202,'entries':["
        "{'kind':'endpoint','name':'login','count':4,'total_%s':%lld,'self_%s':%lld,'p99_%s':"
        "3000000},"
        "{'kind':'span','name':'ai','count':1},{'kind':'timer','name':'ai','count':1}],"
        "'frames':{'count':200,'total_us':300000,'p50_us':1000,'p99_us':8000,'worst_us':9000,"
        "'allocs':500,'dropped':198,'phases':[{'name':'draw','count':200,'p99_us':600}]},"
        "'requests':{'count':2,'total_us':30,'p99_us':20,'worst_us':20,'allocs':6}}\n"
        "{'kind':'snapshot','seq':1,'reason':'exit','live_bytes':0,'time_us':40000,'allocs':506,"
        "'tags':[{'name':'game','allocs':506}],'threads':[{'name':'game','id':1,'allocs':506}]}\n",
        cost, unit, login_ns, unit, login_ns, unit)));
    for (char *quote = lines; (quote = strchr(quote, '\''));) *quote = '"';
    return write_file(path, lines);
}

const char *output_of(struct outcome outcome) {
    assert_succeeded(outcome);
    return outcome.out;
}

long long pprof_sum(const char *file, const char *type, const char *filter) {
    const char *pprof = project_path("build/tests/pprof");
    needs(file_exists(pprof), "go tool pprof");
    const char *out = output_of(run(pprof, "-top", "-nodefraction=0", "-unit=B",
                                    text("-sample_index=%s", type), filter, file));
    assert_contains(out, "accounting for ");
    return atoll(strstr(out, "accounting for ") + strlen("accounting for "));
}

long long last_column_sum(const char *lines) {
    long long sum = 0;
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        sum += atoll(memrchr(lines, ' ', (size_t)(end - lines)));
    return sum;
}

const char *csv_query(const char *csv, const char *query) {
    write_file("table.csv", csv);
    return output_of(run(needs_program("sqlite3"), ":memory:", ".import --csv table.csv t", query));
}

json_t *mcp_answer(const char *tool, const char *arguments) {
    const char *call = text("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/"
                            "call\",\"params\":{\"name\":\"%s\",\"arguments\":{%s}}}\n",
                            tool, arguments);
    json_t *reply = json_printed_by(
        run_with(.argv = LIST(project_path("build/heaptag"), "mcp"), .input = call));
    return member(member(reply, "result"), "structuredContent");
}

const char *write_trace(const char *path, const char *lines) {
    char *whole = (char *)text("%s", lines);
    for (char *at = whole; *at; at++)
        if (*at == '\'') *at = '"';
    return write_file(path, whole);
}
