/* The slowest records as of an earlier snapshot. */
#include "tests/report/sample.h"

static const char *request(int seq, int wall_us) {
    return text("{'kind':'request','seq':%d,'wall_us':%d}", seq, wall_us);
}

static struct records slowest_before(int end, int first_held) {
    const char *trace = text("%s{'kind':'worst','seq':1,'record':%s}\n"
                             "{'kind':'worst','seq':60,'record':%s}\n",
                             shop_trace, request(1, 5000), request(60, 9000));
    for (int seq = first_held; seq < 60; seq++)
        trace = text("%s%s\n", trace, request(seq, seq == 1 ? 5000 : seq));
    return records_worst_before(&profile_from(trace, NULL)->trace, "request", end);
}

Test(worst, later_records_are_left_out_and_missing_ones_are_counted) {
    for (int first_held = 0; first_held <= 10; first_held += 10) {
        struct records worst = slowest_before(50, first_held);
        cr_assert_eq(worst.count, 20);
        for (int64_t rank = 0; rank < 20; rank++)
            cr_assert_eq(worst.rows[rank].seq, rank ? 50 - rank : 1);
        cr_assert_eq(worst.dropped, first_held ? 9 : 0);
        records_free(&worst);
    }
}
