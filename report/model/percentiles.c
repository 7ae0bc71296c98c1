#include "report/model/percentiles.h"

#include <string.h>

#include "report/model/keys.h"

static const struct percentile_keys {
    const char *p50, *p99, *worst;
    uint64_t scale; /* of a histogram's values to the keys' */
} units[] = {{"p50_ns", "p99_ns", "worst_ns", 1},
             {"p50_us", "p99_us", "worst_us", 1000},
             {"p50_instructions", "p99_instructions", "worst_instructions", 1}};

bool is_percentile_key(const char *key) {
    return starts_with(key, "p50_") || starts_with(key, "p99_") || starts_with(key, "worst_") ||
           strcmp(key, "histogram") == 0;
}

/* False if the row has no buckets, or false ones. */
static bool read_histogram(struct histogram *histogram, const json_t *row) {
    const json_t *numbers = json_object_get(row, "histogram");
    *histogram = (struct histogram){0};
    int64_t bucket = 0;
    for (size_t i = 0; i + 1 < json_array_size(numbers); i += 2) {
        int64_t count = json_integer_value(json_array_get(numbers, i + 1));
        bucket += figure_in(numbers, i);
        if (bucket >= BUCKETS || count <= 0) return false;
        histogram_add(histogram, (unsigned)bucket, (uint64_t)count);
    }
    return histogram->count && json_array_size(numbers) % 2 == 0;
}

/* Gives the highest bucket that gained anything, or -1 if the buckets can't tell. */
static int add_buckets(struct percentiles *sum, const json_t *row, const json_t *earlier) {
    struct histogram after;
    struct histogram before = {0};
    if (!read_histogram(&after, row) || (earlier && !read_histogram(&before, earlier))) return -1;
    if (!sum->histogram) sum->histogram = xcalloc(1, sizeof *sum->histogram);
    int highest = -1;
    for (unsigned bucket = 0; bucket < BUCKETS; bucket++) {
        if (after.buckets[bucket] <= before.buckets[bucket]) continue;
        histogram_add(sum->histogram, bucket, after.buckets[bucket] - before.buckets[bucket]);
        highest = (int)bucket;
    }
    return highest;
}

static int64_t in_units(uint64_t value, const struct percentile_keys *keys) {
    return rounded_quotient(clamped(value), (int64_t)keys->scale);
}

static int64_t timed_in(const json_t *row) {
    return amount_at(row, "count") - amount_at(row, "untimed");
}

void percentiles_add(struct percentiles *sum, const json_t *row, const json_t *earlier) {
    for (size_t i = 0; !sum->keys && i < COUNT_OF(units); i++)
        if (json_object_get(row, units[i].p99)) sum->keys = &units[i];
    if (!sum->keys || timed_in(row) <= timed_in(earlier)) return;
    if (timed_in(earlier) <= 0) earlier = NULL;

    int highest = add_buckets(sum, row, earlier);
    sum->lacks_buckets |= highest < 0;
    sum->parts += earlier ? 2 : 1;
    sum->p50 = amount_at(row, sum->keys->p50);
    sum->p99 = amount_at(row, sum->keys->p99);
    int64_t worst = amount_at(row, sum->keys->worst);
    if (earlier && worst <= amount_at(earlier, sum->keys->worst)) {
        sum->lacks_worst |= highest < 0;
        int64_t middle = highest < 0 ? 0 : in_units(bucket_middle((unsigned)highest), sum->keys);
        if (middle < worst) worst = middle;
    }
    if (worst > sum->worst) sum->worst = worst;
}

static json_t *percentile_json(const struct percentiles *sum, unsigned percent, int64_t stated) {
    if (sum->parts <= 1) return json_integer(stated);
    if (sum->lacks_buckets) return json_null();
    uint64_t value = histogram_percentile(sum->histogram, percent, UINT64_MAX);
    int64_t rounded = in_units(value, sum->keys);
    return json_integer(value == UINT64_MAX || rounded > sum->worst ? sum->worst : rounded);
}

bool percentiles_write(struct percentiles *sum, json_t *row) {
    if (!sum->keys) return true;
    json_object_set_new(row, sum->keys->worst,
                        sum->lacks_worst ? json_null() : json_integer(sum->worst));
    json_object_set_new(row, sum->keys->p50, percentile_json(sum, 50, sum->p50));
    json_object_set_new(row, sum->keys->p99, percentile_json(sum, 99, sum->p99));
    return sum->parts <= 1 || !sum->lacks_buckets;
}

void percentiles_write_buckets(const struct percentiles *sum, json_t *row) {
    json_object_del(row, "histogram");
    if (!sum->histogram || sum->lacks_buckets) return;
    json_t *numbers = json_array();
    for (unsigned bucket = 0, last = 0; bucket < BUCKETS; bucket++) {
        if (!sum->histogram->buckets[bucket]) continue;
        json_array_append_new(numbers, json_integer(bucket - last));
        json_array_append_new(numbers, json_integer(clamped(sum->histogram->buckets[bucket])));
        last = bucket;
    }
    json_object_set_new(row, "histogram", numbers);
}
