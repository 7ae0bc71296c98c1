/* Memory over the processes of a run, from traces written by hand. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#include "report/answers/memory.h"
#include "tests/report/sample.h"

#define MB(count) ((int64_t)(count) << 20)

enum { SECOND = 1000000 };

/* It holds 1 MB under "base", and gains `leak` MB a second under "leak". */
struct worker {
    int pid, from, to; /* in seconds */
    int leak, full;    /* it stops after `full` seconds, if that is not 0 */
    bool ended;
    bool older;       /* its trace has no work, nor heaptag's own memory at each point */
    int own;          /* MB a second that heaptag gains */
    const char *more; /* keys of its last snapshot */
};

static int until(int second, int full) {
    return full && second > full ? full : second;
}

static const char *column(int count, int64_t first, int64_t step, int full) {
    const char *figures = "";
    for (int i = 1; i <= count; i++)
        figures =
            text("%s%s%lld", figures, i > 1 ? "," : "", (long long)first + until(i, full) * step);
    return figures;
}

static struct profile *profile_for(struct worker worker) {
    int life = worker.to - worker.from, points = life - 1;
    const char *work = text("'allocs':[%s],'own_bytes':[%s],", column(points, 0, 100, 0),
                            column(points, 4096, MB(worker.own), 0));
    struct profile *profile = profile_from(
        text("{'kind':'header','format':1,'program':'pool','pid':%d,'ppid':1,'run':'a',"
             "'start_unix_us':%lld}\n"
             "{'kind':'timeline','time_us':[%s],'rss_bytes':[%s],%s'tags':["
             "{'name':'base','live_bytes':[%s]},{'name':'leak','live_bytes':[%s]}]}\n"
             "{'kind':'snapshot','seq':1,'reason':'ledger','time_us':%lld,'live_bytes':%lld,"
             "'allocs':%d,'rss_bytes':%lld,'own_bytes':%lld,%s'tags':["
             "{'name':'base','live_bytes':1048576},{'name':'leak','live_bytes':%lld}]}\n",
             worker.pid, (1000LL + worker.from) * SECOND, column(points, 0, SECOND, 0),
             column(points, MB(100), MB(worker.leak + worker.own), 0), worker.older ? "" : work,
             column(points, MB(1), 0, 0), column(points, 0, MB(worker.leak), worker.full),
             (long long)life * SECOND, (long long)MB(1 + worker.leak * until(life, worker.full)),
             100 * life, (long long)MB(100 + (worker.leak + worker.own) * life),
             (long long)MB(worker.own * life) + 4096, worker.more ?: "",
             (long long)MB(worker.leak * until(life, worker.full))),
        NULL);
    profile->trace.fate = worker.ended ? FATE_DIED : FATE_RUNNING;
    return profile;
}

#define memory_of(last_seconds, ...) sum_of(last_seconds, (struct worker[]){__VA_ARGS__, {0}})

static struct memory *sum_of(int64_t last_seconds, const struct worker *workers) {
    struct memory_sum *sum = memory_sum_open(last_seconds * SECOND);
    for (const struct worker *worker = workers; worker->pid; worker++) {
        struct profile *profile = profile_for(*worker);
        struct moment moment = moment_at(profile, trace_last(&profile->trace));
        if (worker->ended) moment_empty(&moment);
        memory_sum_add(sum, &moment);
        moment_free(&moment);
    }
    struct memory *memory = keep_for_test(xmalloc(sizeof *memory));
    *memory = memory_sum_close(sum);
    return memory;
}

static void assert_leak(const struct memory *memory, int megabytes_a_second, size_t processes) {
    const struct trend *tag = memory->growth.tags.rows;
    cr_assert(tag && tag->name == name_of("leak") && tag->course == COURSE_STEADY);
    cr_assert_float_eq(tag->bytes_per_second, (double)MB(megabytes_a_second), 1);
    cr_assert_float_eq(memory->growth.heap.bytes_per_second, (double)MB(megabytes_a_second), 1);
    cr_assert_eq(tag->processes, processes);
}

Test(memory_sum, a_leak_in_one_worker_of_many_counts) {
    struct memory *memory =
        memory_of(0, {1, 0, 30}, {2, 0, 30}, {3, 10, 30, .leak = 2}, {4, 0, 30}, {5, 29, 30});
    assert_leak(memory, 2, 1);
    cr_assert_eq(memory->growth.tags.rows->pid, 3);
    cr_assert_eq(memory->growth.heap.live_bytes, MB(4 + 40)); /* the last is too young to judge */
}

Test(memory_sum, a_worker_that_rose_in_too_few_points_leaves_the_run_in_doubt) {
    const struct trend *heap = &memory_of(0, {1, 0, 30}, {2, 27, 30, .leak = 2})->growth.heap;
    cr_assert(trend_is_open(heap) && heap->reason == REASON_TOO_FEW_POINTS);
    cr_assert(heap->pid == 2 && heap->gained_bytes == MB(4));
    cr_assert_not(trend_is_open(&memory_of(0, {1, 0, 30}, {2, 27, 30})->growth.heap));
}

Test(memory_sum, what_a_worker_held_at_its_end_is_not_called_freed) {
    const struct trend *heap =
        &memory_of(0, {1, 0, 30}, {2, 5, 8, .leak = 2, .ended = true})->growth.heap;
    cr_assert(heap->course == COURSE_NONE && heap->reason == REASON_GONE);
    heap = &memory_of(0, {1, 0, 60}, {2, 0, 30, .leak = 2, .full = 5, .ended = true})->growth.heap;
    cr_assert(heap->course == COURSE_NONE && heap->reason == REASON_GONE);
}

Test(memory_sum, rates_add_side_by_side_and_not_one_after_another) {
    assert_leak(memory_of(0, {1, 0, 30, .leak = 1}, {2, 0, 30, .leak = 2}), 3, 2);
    struct memory *recycled = memory_of(0, {1, 0, 90}, {2, 0, 15, .leak = 1, .ended = true},
                                        {3, 15, 30, .leak = 1, .ended = true}, {4, 30, 90});
    assert_leak(recycled, 1, 2);
    cr_assert_eq(recycled->growth.tags.rows->live_bytes, 0);
}

Test(memory_sum, growth_that_ended_long_ago_with_its_process_is_no_leak_of_the_run) {
    struct worker server = {1, 0, 90}, script = {2, 0, 15, .leak = 1, .ended = true};
    const struct trend *heap = &memory_of(0, server, script)->growth.heap;
    cr_assert(heap->course == COURSE_NONE && heap->reason == REASON_ENDED);
    cr_assert_eq(memory_of(30, server, script)->growth.tags.count, 0);
    assert_leak(memory_of(0, server, {2, 70, 85, .leak = 1, .ended = true}), 1, 1);
}

Test(memory_sum, a_new_worker_filling_its_cache_is_no_leak_until_it_passes_the_older_ones) {
    struct worker older = {1, 0, 60, .leak = 1, .full = 12};
    const struct trend *tag = memory_of(0, older, {2, 50, 60, .leak = 1})->growth.tags.rows;
    cr_assert(tag->course == COURSE_NONE && tag->reason == REASON_WARMING_UP);
    cr_assert_eq(tag->live_bytes, MB(22));
    assert_leak(memory_of(0, older, {2, 40, 60, .leak = 1}), 1, 1);
}

Test(memory_sum, the_timeline_adds_processes_while_they_live) {
    const struct timeline *timeline =
        &memory_of(0, {1, 0, 30}, {2, 10, 20, .leak = 2, .ended = true})->timeline;
    int64_t highest = 0;
    array_each (point, &timeline->points) {
        int64_t second = point->time_us / SECOND;
        bool both = second > 10 && point->time_us <= INT64_C(20) * SECOND;
        cr_assert_eq(point->live_bytes, MB((second > 0) + (both ? 1 + 2 * (second - 10) : 0)));
        if (point->live_bytes > highest) highest = point->live_bytes;
    }
    cr_assert_eq(highest, MB(22));
    cr_assert_eq(timeline->points.rows[timeline->points.count - 1].time_us, INT64_C(30) * SECOND);
    cr_assert_str_eq(timeline->tags.rows->name, "leak");
}

/* Of 100 MB, 20 are files and 80 mappings. Two share all the files and half the mappings. */
#define SURVEY "'resident':{'files_bytes':20971520,'mapped_bytes':83886080},"
#define SHARING "'pss_bytes':73400320,'files_shared_bytes':10485760,"

Test(memory_sum, shared_pages_count_once_and_ended_processes_not_at_all) {
    struct rss_account rss =
        memory_of(0, {1, 0, 9, .more = SURVEY SHARING}, {2, 0, 9, .more = SURVEY SHARING},
                  {3, 0, 9, .ended = true, .more = SURVEY})
            ->rss;
    cr_assert(rss.shared_once && rss.processes == 2);
    cr_assert_eq(rss.rss_bytes, MB(140));
    cr_assert_eq(rss.parts[RSS_FILES], MB(20));
    cr_assert_eq(rss.parts[RSS_MAPPINGS], MB(120));

    rss = memory_of(0, {1, 0, 9, .more = SURVEY SHARING}, {2, 0, 9, .more = SURVEY})->rss;
    cr_assert(!rss.shared_once && rss.rss_bytes == MB(200));
    rss = memory_of(0, {1, 0, 9, .ended = true}, {2, 0, 9, .leak = 1, .ended = true})->rss;
    cr_assert(rss.pid == 2 && rss.rss_bytes == MB(109));
}

/* It gains 1 MB a second until just after its last point, at 9 s, and is idle until 60 s. */
static const struct trend *after_a_load(int connections) {
    struct profile *profile = profile_from(
        text(
            "{'kind':'header','format':1,'program':'pool','pid':1,'ppid':1,'run':'a'}\n"
            "{'kind':'timeline','time_us':[%s],'allocs':[%s],'tags':[{'name':'a','live_bytes':[%s]}"
            "]}\n"
            "{'kind':'timing','seq':1,'entries':[{'kind':'hostcall','class':'socket',"
            "'name':'accept','count':%d}]}\n"
            "{'kind':'snapshot','seq':1,'reason':'ledger','time_us':60000000,'live_bytes':10485760,"
            "'allocs':1000,'tags':[{'name':'a','live_bytes':10485760}]}\n",
            column(9, 0, SECOND, 0), column(9, 0, 100, 0), column(9, 0, MB(1), 0), connections),
        NULL);
    struct moment moment = moment_at(profile, trace_last(&profile->trace));
    struct memory *memory = keep_for_test(xmalloc(sizeof *memory));
    *memory = memory_at(&moment, 0);
    return &memory->growth.heap;
}

Test(growth, a_load_from_the_start_is_told_from_start_up_by_its_connections) {
    cr_assert_float_eq(after_a_load(500)->bytes_per_second, (double)MB(1), 1);
    cr_assert_eq(after_a_load(500)->paused_us, INT64_C(50) * SECOND);
    cr_assert(after_a_load(0)->course == COURSE_NONE && after_a_load(0)->reason == REASON_IDLE);
}

Test(growth, heaptags_own_memory_is_not_the_programs) {
    cr_assert_eq(memory_of(0, {1, 0, 30, .own = 1})->growth.rss.reason, REASON_FLAT);
    cr_assert_float_eq(memory_of(0, {1, 0, 30, .leak = 2, .own = 1})->growth.rss.bytes_per_second,
                       (double)MB(2), 1);
    const struct trend *older = &memory_of(0, {1, 0, 30, .older = true, .own = 1})->growth.rss;
    cr_assert(older->course == COURSE_NONE && older->reason == REASON_OWN_UNKNOWN);
    cr_assert_eq(memory_of(0, {1, 0, 30, .leak = 2, .older = true})->growth.rss.course,
                 COURSE_STEADY);
}
