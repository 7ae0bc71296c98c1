/* A pprof export fits a store's limits. */
#include <stdlib.h>

#include "tests/e2e/answers/shop.h"

/* Cell N holds N bytes, at a call of its own below `depth` others. */
static void assert_fits(int cells, int depth) {
    FILE *trace = fopen(write_file("wide.jsonl", ""), "w");
    fputs("{\"kind\":\"header\",\"format\":1,\"program\":\"wide\",\"pid\":1}\n"
          "{\"kind\":\"module\",\"id\":1,\"name\":\"wide\"}\n",
          trace);
    for (int id = 1; id <= depth + cells; id++)
        fprintf(trace,
                "{\"kind\":\"calls\",\"first\":%d,\"rows\":[[1,%d,%d]]}\n"
                "{\"kind\":\"nodes\",\"first\":%d,\"rows\":[[%d,%d]]}\n",
                id, id, id, id, id > depth ? depth : id - 1, id);
    for (int id = 1; id <= cells; id++)
        fprintf(trace, "{\"kind\":\"cells\",\"seq\":1,\"rows\":[[%d,%d,1,0,0,0,0,0,0,%d,0,0]]}\n",
                id, depth + id, id);
    long long total = (long long)cells * (cells + 1) / 2;
    fprintf(trace, "{\"kind\":\"snapshot\",\"seq\":1,\"reason\":\"exit\",\"live_bytes\":%lld}\n",
            total);
    fclose(trace);

    assert_contains(run_heaptag("export", "wide.jsonl", "--format", "pprof", "-o", "wide.gz").err,
                    "[pprof_folded]");
    cr_assert_leq(atol(run("sh", "-c", "gzip -dc wide.gz | wc -c").out), 4 << 20);
    const char *census =
        "\"$0\" -raw -symbolize=none wide.gz | awk '/^ +[0-9 ]+:/ && $6 ~ /:/ "
        "{ n++; sum += $4; if (NF > 8 && (!least || $4 < least)) least = $4; whole += NF > 8 } "
        "END { print n, sum, least + whole - 1 }'";
    char *figures = (char *)output_of(run("sh", "-c", census, project_path("build/tests/pprof")));
    long samples = strtol(figures, &figures, 10);
    cr_assert(samples > 1000 && samples <= 16000, "%ld samples", samples);
    cr_assert_eq(strtoll(figures, &figures, 10), total);
    cr_assert_eq(strtol(figures, NULL, 10), cells, "the whole stacks are not the largest");
}

Test(export_size, many_stacks_fold_to_16000_samples) {
    assert_fits(17000, 3);
}

Test(export_size, deep_stacks_fold_to_4_mib) {
    assert_fits(2300, 1000);
}
