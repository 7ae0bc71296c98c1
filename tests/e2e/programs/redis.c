/* Debian's own stripped redis-server, on a private socket. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/harness.h"

enum { MEMBERS = 50000 };

static struct process start_redis(void) {
    write_file("redis.rules", "tag sorted-sets function zadd*\n");
    /* Without its thread cache, jemalloc's count holds no freed block. */
    struct process server =
        start_with(.argv = LIST(needs_program("redis-server"), "--port", "0", "--unixsocket",
                                "redis.sock", "--save", ""),
                   .preload = true,
                   .settings = LIST("HEAPTAG_RULES=redis.rules", "MALLOC_CONF=tcache:false"));
    wait_until(socket_is_listening("redis.sock"));
    return server;
}

static const char *ask_redis(const char *command) {
    return ask_socket("redis.sock", text("%s\r\nQUIT\r\n", command));
}

static void load_sorted_sets(void) {
    char *commands = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&commands, &size);
    for (int i = 0; i < MEMBERS; i++)
        fprintf(stream, "ZADD board:%d %d player:%07d\r\n", i % 5, i * 7919 % 10007, i);
    fclose(stream);
    struct outcome loaded =
        run_with(.argv = LIST(needs_program("redis-cli"), "-s", "redis.sock", "--pipe"),
                 .input = keep_for_test(commands));
    assert_contains(loaded.out, text("errors: 0, replies: %d", MEMBERS));
}

static json_t *signal_snapshot(struct process server, int seq) {
    kill(server.pid, SIGUSR1);
    return snapshot_numbered(wait_for_snapshot(trace_path_of(server.pid), seq), seq);
}

/* jemalloc's own count of the bytes in use, from the statistics that it prints. */
static json_int_t bytes_in_jemalloc(void) {
    const char *figure = strstr(ask_redis("MEMORY MALLOC-STATS"), "\nAllocated: ");
    cr_assert(figure);
    return strtoll(figure + strlen("\nAllocated: "), NULL, 10);
}

Test(redis, growth_between_two_signals_is_under_the_rules_tag_and_agrees_with_jemalloc) {
    struct process server = start_redis();
    json_int_t jemalloc_before = bytes_in_jemalloc();
    json_t *before = signal_snapshot(server, 1);
    load_sorted_sets();
    json_int_t jemalloc_growth = bytes_in_jemalloc() - jemalloc_before;
    json_t *after = signal_snapshot(server, 2);
    assert_succeeded(stop(server, SIGTERM));

    json_int_t growth = number_at(after, "live_bytes") - number_at(before, "live_bytes");
    assert_between(row(after, "tags", "sorted-sets"), "live_bytes", growth * 9 / 10, growth);
    /* A member is a string, a dictionary entry and a skip-list node. */
    assert_between(row(after, "tags", "sorted-sets"), "live_blocks", 3 * MEMBERS,
                   3 * MEMBERS + 100);

    /* Each of those is a multiple of 8 bytes or one short of it, and is rounded up to one of 16. */
    json_int_t blocks = number_at(after, "live_blocks") - number_at(before, "live_blocks");
    cr_assert(growth <= jemalloc_growth && jemalloc_growth <= growth + 8 * blocks,
              "grew %lld in %lld blocks, but %lld in jemalloc", growth, blocks, jemalloc_growth);

    json_t *diff = heaptag_json("diff", "heaptag.out", "--from", "1", "--to", "2");
    assert_number(diff, "live_bytes", growth);
    assert_string(json_array_get(member(diff, "tags"), 0), "name", "sorted-sets");
}

Test(redis, a_background_save_inherits_the_data_and_writes_a_good_file) {
    struct process server = start_redis();
    load_sorted_sets();
    assert_contains(ask_redis("BGSAVE"), "Background saving started");
    wait_for_output(server, "Background saving terminated with success");
    json_int_t data =
        number_at(row(signal_snapshot(server, 1), "tags", "sorted-sets"), "live_bytes");
    assert_succeeded(stop(server, SIGTERM));
    assert_contains(run(needs_program("redis-check-rdb"), "dump.rdb").out, "5 keys read");

    remove(trace_path_of(server.pid));
    json_t *child = last_snapshot(load_only_trace());
    assert_string(child, "reason", "exit");
    assert_tag_unused(child, "sorted-sets");
    /* The parent may since have finished resizing a table. */
    assert_between(row(member(child, "inherited"), "tags", "sorted-sets"), "bytes", data,
                   data + data / 10);
}
